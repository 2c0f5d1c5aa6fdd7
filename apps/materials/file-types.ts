import { posix } from 'node:path';

const EXTENSIONS = {
  images: 'avif bmp cr2 cr3 dng gif heic heif ico jpeg jpg nef png raw svg tif tiff webp',
  documents: 'doc docx epub md odt pages pdf rtf tex txt',
  spreadsheets: 'csv numbers ods tsv xls xlsx',
  presentations: 'key odp ppt pptx',
  design: 'ai eps fig indd psd sketch xd',
  audio: 'aac aiff flac m4a mp3 ogg opus wav',
  video: 'avi m4v mkv mov mp4 srt vtt webm wmv',
  fonts: 'otf ttf woff woff2',
  archives: '7z bz2 gz rar tar tgz xz zip zst',
  code: 'c cpp css go h html java js jsx py rb rs sh sql ts tsx',
  data: 'db json jsonl parquet sqlite toml xml yaml yml',
};

const TYPES = new Map(
  Object.entries(EXTENSIONS).flatMap(([type, list]) => list.split(' ').map((extension) => [extension, type])),
);

export function typeOf(path: string): string {
  return TYPES.get(posix.extname(path).slice(1).toLowerCase()) ?? 'other';
}

export function hasExtension(path: string, extension: string): boolean {
  return path.toLowerCase().endsWith(`.${extension}`);
}
