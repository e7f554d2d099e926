// How en-US writes currencies. One that is not listed shows its code and two decimals.

const NO_DECIMALS = `AFN ALL BIF CLP COP DJF GNF HUF IDR IQD IRR ISK JPY KMF KPW KRW LAK LBP MGA MMK
  PKR PYG RWF SLL SOS SYP UGX VND VUV XAF XOF XPF YER`.split(/\s+/);
const THREE_DECIMALS = ["BHD", "JOD", "KWD", "LYD", "OMR", "TND"];

const SYMBOLS: Record<string, string> = {
  AUD: "A$",
  BRL: "R$",
  CAD: "CA$",
  CNY: "CN¥",
  EUR: "€",
  GBP: "£",
  HKD: "HK$",
  ILS: "₪",
  INR: "₹",
  JPY: "¥",
  KRW: "₩",
  MXN: "MX$",
  NZD: "NZ$",
  PHP: "₱",
  TWD: "NT$",
  USD: "$",
  VND: "₫",
  XAF: "FCFA",
  XCD: "EC$",
  XCG: "Cg.",
  XOF: "F\u202fCFA",
  XPF: "CFPF",
};

/** The most used narrow symbols, each with the currencies that share it. */
const NARROW_SYMBOLS = {
  $: "ARS AUD CAD CLP COP HKD MXN NZD SGD TWD XCD",
  kr: "DKK ISK NOK SEK",
  "¥": "CNY",
  "₦": "NGN",
  "₽": "RUB",
  "฿": "THB",
  "₺": "TRY",
  "₴": "UAH",
  zł: "PLN",
  Kč: "CZK",
  R: "ZAR",
};

export const CURRENCY_DISPLAYS = ["symbol", "narrowSymbol", "code", "name"] as const;
export type CurrencyDisplay = (typeof CURRENCY_DISPLAYS)[number];

export function currencyDecimals(code: string): number {
  if (NO_DECIMALS.includes(code)) return 0;
  return THREE_DECIMALS.includes(code) ? 3 : 2;
}

export function currencySymbol(code: string, display: CurrencyDisplay): string {
  if (display === "code" || display === "name") return code;
  if (display === "narrowSymbol") {
    const narrow = Object.entries(NARROW_SYMBOLS).find(([, codes]) => codes.includes(code));
    if (narrow !== undefined) return narrow[0];
  }
  return SYMBOLS[code] ?? code;
}
