export function isRemote(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

/** A URL fit for a message: a password or a signed query stays out of logs. */
export function withoutSecrets(url: string): string {
  return isRemote(url) ? url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "?…") : url;
}
