import { createCipheriv } from 'node:crypto';
import sharp from 'sharp';
import { textOf } from '../../libs/core/messages.js';

export const signal = new AbortController().signal;

/** The same bytes every time, which do not compress. */
export const noise = (length) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(length));

/** A picture whose left half is red and whose right half is blue. */
export const flag = (width, height) =>
  sharp(Buffer.from([255, 0, 0, 0, 0, 255]), { raw: { width: 2, height: 1, channels: 3 } }).resize(width, height, {
    fit: 'fill',
    kernel: 'nearest',
  });

/** An image part's size, and the main colour near its top left and its bottom right. */
export async function look({ base64 }) {
  const image = sharp(Buffer.from(base64, 'base64')).removeAlpha().raw();
  const { data, info } = await image.toBuffer({ resolveWithObject: true });
  const colourAt = (share) => {
    const at = 3 * (Math.floor(info.height * share) * info.width + Math.floor(info.width * share));
    return ['red', 'green', 'blue'].filter((_, channel) => data[at + channel] > 200).join('+');
  };
  return [info.width, info.height, colourAt(0.1), colourAt(0.9)];
}

export const imagesOf = (parts) => parts.filter((part) => part.type === 'image');
export const textIn = async (reading) => textOf((await reading).parts);

/** A PDF whose pages are each one picture, with a line of text over it if one is given. */
export async function scanOf(pages, stamp = '') {
  const jpeg = (await flag(200, 100).jpeg().toBuffer()).toString('latin1');
  const drawing = `q 200 0 0 100 0 0 cm /I Do Q BT /F 4 Tf 80 50 Td (${stamp}) Tj ET`;
  const resources = '<</XObject<</I 3 0 R>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>';
  const picture = '/Subtype/Image/Width 200/Height 100/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode';
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages}/Kids[${Array.from({ length: pages }, (_, at) => `${5 + at} 0 R`).join(' ')}]>>`,
    `<<${picture}/Length ${jpeg.length}>>\nstream\n${jpeg}\nendstream`,
    `<</Length ${drawing.length}>>\nstream\n${drawing}\nendstream`,
    ...Array(pages).fill(`<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Resources${resources}/Contents 4 0 R>>`),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`, 'latin1');
}
