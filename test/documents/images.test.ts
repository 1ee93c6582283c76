import { crc32 } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { MODEL_IMAGE_BYTES } from '../../libs/documents/limits.js';
import { flag, look, noise } from './files.js';
import { sharedReader } from './shared-reader.js';

const reader = await sharedReader();
const read = async (data, range) => (await reader.read(data, { range })).parts;

/** A flag of 128 by 64, marked to be turned clockwise as a phone marks its photos. sharp cannot write HEIC. */
const HEIC = Buffer.from(
  `AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAYBtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAAA5waXRtAAAA
  AAABAAAANGlsb2MAAAAAREAAAgABAAAAAAGkAAEAAAAAAAAAMgACAAAAAAHWAAEAAAAAAAAAHgAAADhpaW5mAAAAAAACAAAAFWluZmUCAAAAAAEA
  AGh2YzEAAAAAFWluZmUCAAABAAIAAEV4aWYAAAAAv2lwcnAAAAChaXBjbwAAAHVodmNDAQNwAAAAAAAAAAAAHvAA/P34+AAADwMgAAEAGEABDAH/
  /wNwAAADAJAAAAMAAAMAHroCQCEAAQAoQgEBA3AAAAMAkAAAAwAAAwAeoBAgQWW6kkprmwIAAAMAAgAAAwACECIAAQAHRAHBcrAiQAAAABRpc3Bl
  AAAAAAAAAIAAAABAAAAAEGlyb3QDAAAAAwgICAAAABZpcG1hAAAAAAAAAAEAAQOBAoMAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAFhtZGF0
  AAAALigBrxmA93yFN//4oYf+a1r/r8FeLG6Ui2n861kxK23HanShanlt0rwLdkBaaMAAAAAATU0AKgAAAAgAAQESAAMAAAABAAYAAAAAAAA=`,
  'base64',
);

test('a screenshot of 2880 by 1800 and 7 MB is scaled to what a model takes', async () => {
  const pixels = Buffer.concat([noise(7e6), Buffer.alloc(2880 * 1800 * 3 - 7e6)]);
  const raw = { width: 2880, height: 1800, channels: 3 };
  const png = await sharp(pixels, { raw }).png({ compressionLevel: 1 }).toBuffer();
  expect(png.length).toBeGreaterThan(7e6);
  const [image] = await read(png);
  expect((await look(image)).slice(0, 2)).toEqual([2000, 1250]);
  expect(Buffer.from(image.base64, 'base64').length).toBeLessThan(MODEL_IMAGE_BYTES);
});

test.for(['png', 'jpeg', 'gif', 'webp'])('a small %s goes as it is', async (format) => {
  const data = await flag(40, 20).toFormat(format).toBuffer();
  expect(await read(data)).toEqual([{ type: 'image', mediaType: `image/${format}`, base64: data.toString('base64') }]);
});

test.for(['tiff', 'avif'])('a %s becomes a PNG', async (format) => {
  const [image] = await read(await flag(40, 20).toFormat(format).toBuffer());
  expect([image.mediaType, ...(await look(image))]).toEqual(['image/png', 40, 20, 'red', 'blue']);
});

test('a photo that was taken sideways is turned upright, as a JPEG or a HEIC', async () => {
  const jpeg = await flag(128, 64).withMetadata({ orientation: 6 }).jpeg().toBuffer();
  for (const photo of [jpeg, HEIC]) expect(await look((await read(photo))[0])).toEqual([64, 128, 'red', 'blue']);
});

test('a TIFF of several pages is read a page at a time', async () => {
  const pages = await Promise.all([flag(40, 20), flag(40, 20).flop()].map((page) => page.png().toBuffer()));
  const tiff = await sharp(pages, { join: { animated: true } })
    .tiff()
    .toBuffer();
  expect((await read(tiff))[1].text).toBe('[Pages 1 to 1 of 2. Read on with from: 2.]');
  expect(await look((await read(tiff, { from: 2 }))[0])).toEqual([40, 20, 'blue', 'red']);
});

test.for(['png', 'jpeg'])('a %s that is cut short is refused as damaged', async (format) => {
  const raw = { width: 100, height: 100, channels: 3 };
  const whole = await sharp(noise(30_000), { raw }).toFormat(format).toBuffer();
  await expect(read(whole.subarray(0, whole.length / 2))).rejects.toThrow('The image seems to be damaged');
});

test('an image of too many pixels is refused by its header', async () => {
  const png = await flag(2, 1).png().toBuffer();
  png.writeUInt32BE(20_000, 16);
  png.writeUInt32BE(10_000, 20);
  png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
  await expect(read(png)).rejects.toThrow('20000 by 10000 pixels, which is over the limit of 120 megapixels');
});
