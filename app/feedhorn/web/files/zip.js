// Takes single files out of a zip, so that looking at one of them does not upload all.

const [END, ENTRY] = [0x06054b50, 0x02014b50];
const [END_BYTES, ENTRY_BYTES, HEADER_BYTES, MAX_COMMENT_BYTES] = [22, 46, 30, 0xffff];
const [STORED, DEFLATED] = [0, 8];
const MAX_BYTES = 2 ** 29;
const CP437 =
  "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0";

const viewOf = async (blob) => new DataView(await blob.arrayBuffer());

// Resolves to a {name, read} for each file. A name starts with the zip's, and `read` resolves to a blob.
export async function membersOf(zip) {
  const unreadable = new Error(`The page cannot look into ${zip.name}. Unpack it, and choose its folder.`);
  const tail = await viewOf(zip.blob.slice(-END_BYTES - MAX_COMMENT_BYTES));
  let end = tail.byteLength - END_BYTES;
  while (end >= 0 && tail.getUint32(end, true) !== END) end--;
  if (end < 0) throw unreadable;
  const start = tail.getUint32(end + 16, true);
  const directory = await viewOf(zip.blob.slice(start, start + tail.getUint32(end + 12, true)));
  const members = [];
  for (let at = 0; at + ENTRY_BYTES <= directory.byteLength && directory.getUint32(at, true) === ENTRY; ) {
    const [flags, method, nameBytes, extraBytes, commentBytes] = [8, 10, 28, 30, 32].map((field) => directory.getUint16(at + field, true));
    const [packed, size, offset] = [20, 24, 42].map((field) => directory.getUint32(at + field, true));
    const name = decode(new Uint8Array(directory.buffer).subarray(at + ENTRY_BYTES, at + ENTRY_BYTES + nameBytes));
    const isPlain = !(flags & 1) && [STORED, DEFLATED].includes(method) && size <= MAX_BYTES;
    const read = () => (isPlain ? unpack(zip.blob, offset, packed, size, method) : Promise.reject()).catch(() => Promise.reject(unreadable));
    if (!name.endsWith("/")) members.push({ name: `${zip.name}/${name}`, read });
    at += ENTRY_BYTES + nameBytes + extraBytes + commentBytes;
  }
  if (!members.length) throw unreadable;
  return members;
}

async function unpack(blob, offset, packed, size, method) {
  const header = await viewOf(blob.slice(offset, offset + HEADER_BYTES));
  const start = offset + HEADER_BYTES + header.getUint16(26, true) + header.getUint16(28, true);
  const content = blob.slice(start, start + packed);
  if (method === STORED) return content;
  let left = size;
  const bounded = new TransformStream({ transform: (chunk, out) => ((left -= chunk.length) < 0 ? out.error() : out.enqueue(chunk)) });
  return new Response(content.stream().pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(bounded)).blob();
}

// As the service reads a name: UTF-8, or else the code page of old zips.
function decode(bytes) {
  let name;
  try {
    name = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    name = Array.from(bytes, (byte) => CP437[byte - 128] ?? String.fromCharCode(byte)).join("");
  }
  return name.replaceAll("\\", "/");
}
