/** The service words some troubles for programmers. These are for whoever is in the room. */

const ASK = "Tell whoever runs Tonelark.";
const BY_CODE: Record<string, string> = {
  rate_mismatch: `This device's audio arrives at the wrong speed, so its results are unreliable. ${ASK}`,
  capacity: "Tonelark is too busy just now. If that lasts, tell whoever runs it.",
  restarting: "Tonelark is restarting.",
  unauthorized: "This device is no longer signed in.",
  cannot_resume: "The connection was lost for too long, so the recording has stopped.",
  resumed_elsewhere: "Another page has taken over this recording.",
  internal: `Tonelark failed on this recording. ${ASK}`,
  store_unavailable: `Tonelark cannot store anything just now. ${ASK}`,
  disk_full: `Tonelark's disk is full. ${ASK}`,
};
/** A field, an option or a message of the protocol. */
const TECHNICAL = /`|\s--\w|\{"/;

export function plainly({ code, message }: { code: string; message: string }): string {
  const vague = `This device sent something that Tonelark cannot use (${code}). ${ASK}`;
  return BY_CODE[code] ?? (TECHNICAL.test(message) ? vague : message);
}
