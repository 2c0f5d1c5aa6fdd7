export const CART = `export function total(cart: Cart): number {
  let sum = 0;
  for (const { price, count } of cart.items) {
    sum += price * count;
  }
  const tax = sum * 0.19;
  return round(sum + tax);
}`;

/** Eight lines, of which one character changes. */
export const TAX_EDIT = { oldText: CART, newText: CART.replace('0.19', '0.79') };
