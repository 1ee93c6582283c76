import sharp, { type Sharp } from 'sharp';
import { IMAGE_TYPES, type ImagePart, textPart } from '../core/messages.js';
import { MAX_MEGAPIXELS, MODEL_IMAGE_BYTES, MODEL_IMAGE_SIDE } from './limits.js';
import { type Range, type Reading, UnreadableDocument } from './reading.js';
import { rangeNote } from './text.js';

/** PNG keeps small print sharp. Past this size the picture is like a photo, which JPEG holds in far less. */
const PNG_BYTES = 2 ** 20;

/** It lets through the flaws that viewers do, and no more. `checkPixels` limits the size, with a clearer message. */
const open = (data: Buffer, page = 0): Sharp => sharp(data, { page, failOn: 'error', limitInputPixels: false });

const partOf = (mediaType: ImagePart['mediaType'], data: Buffer): ImagePart => ({
  type: 'image',
  mediaType,
  base64: data.toString('base64'),
});

function checkPixels({ width, height }: { width: number; height: number }): void {
  if (width * height <= MAX_MEGAPIXELS * 1e6) return;
  throw new UnreadableDocument(
    `The image has ${width} by ${height} pixels, which is over the limit of ${MAX_MEGAPIXELS} megapixels.`,
  );
}

/** Turns an image upright, and scales it down to what every model takes. */
async function fit(image: Sharp, { isPhoto }: { isPhoto: boolean }): Promise<ImagePart> {
  image.autoOrient().resize(MODEL_IMAGE_SIDE, MODEL_IMAGE_SIDE, { fit: 'inside', withoutEnlargement: true });
  const png = isPhoto ? undefined : await image.clone().png().toBuffer();
  if (png && png.length <= PNG_BYTES) return partOf('image/png', png);
  return partOf('image/jpeg', await image.flatten({ background: 'white' }).jpeg({ quality: 85 }).toBuffer());
}

/** sharp reads a HEIC's header but comes with no decoder for it. The one used here turns the image upright itself. */
async function decodeHeic(buffer: Buffer): Promise<Sharp> {
  const { default: decode } = await import('heic-decode');
  const { width, height, data } = await decode({ buffer });
  return sharp(data, { raw: { width, height, channels: 4 } });
}

/** Gives an image in a form that every provider takes, since one that is refused would fail each later request too. */
export async function readImage(data: Buffer, mediaType: string, { from = 1 }: Range): Promise<Reading['parts']> {
  const found = await open(data).metadata();
  checkPixels(found);
  const { format, compression, width, height, orientation = 1, pages = 1, space } = found;
  if (compression === 'hevc') return [await fit(await decodeHeic(data), { isPhoto: true })];
  if (format === 'tiff' && pages > 1) return readTiffPage(data, from, pages);

  const modelType = IMAGE_TYPES.find((type) => type === mediaType);
  const isSmall = data.length <= MODEL_IMAGE_BYTES && Math.max(width, height) <= MODEL_IMAGE_SIDE;
  if (!modelType || !isSmall || orientation !== 1 || pages > 1 || space === 'cmyk')
    return [await fit(open(data), { isPhoto: format === 'jpeg' })];
  // Only decoding all of it shows that it is whole.
  await open(data).raw().toBuffer();
  return [partOf(modelType, data)];
}

/** A fax or a scan may be a TIFF of several pages. */
async function readTiffPage(data: Buffer, number: number, pages: number): Promise<Reading['parts']> {
  if (number > pages) throw new UnreadableDocument(`The image ends at page ${pages}.`);
  const page = open(data, number - 1);
  checkPixels(await page.metadata());
  return [await fit(page, { isPhoto: false }), textPart(rangeNote('Pages', number, number, pages))];
}
