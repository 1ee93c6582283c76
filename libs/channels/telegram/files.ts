import type { Attachment } from '../channel.js';
import { richMedia } from './rich.js';
import type { Content, Media } from './update.js';

/**
 * The fields that carry a file, and what to call one that has no name. Only the first that is set counts, since an
 * animation comes as a document too.
 */
const UNNAMED_FILES = [
  ['document', 'file'],
  ['animation', 'animation.mp4'],
  ['voice', 'voice.ogg'],
  ['voice_note', 'voice.ogg'],
  ['audio', 'audio.mp3'],
  ['video', 'video.mp4'],
  ['video_note', 'video.mp4'],
] as const;

function fileIn(media: Media, photoName: string): Attachment | undefined {
  const sizes = media.photo ?? media.live_photo?.photo;
  const photo = sizes?.toSorted((a, b) => b.width * b.height - a.width * a.height)[0];
  if (photo) return { ref: photo.file_id, name: photoName, bytes: photo.file_size };
  for (const [field, unnamed] of UNNAMED_FILES) {
    const file = media[field];
    if (!file) continue;
    const attachment = { ref: file.file_id, name: file.file_name ?? unnamed, bytes: file.file_size };
    return field === 'voice' ? { ...attachment, voice: true } : attachment;
  }
  return undefined;
}

/** The files of a message, wherever in it they are. Photos have no names, so they are named after `messageId`. */
export function filesOf(content: Content, messageId: number | string): Attachment[] {
  const { rich_message, paid_media, poll } = content;
  const inPoll = poll ? [poll.media, ...poll.options.map(({ media }) => media), poll.explanation_media] : [];
  const files: Attachment[] = [];
  for (const media of [content, ...richMedia(rich_message?.blocks), ...(paid_media?.paid_media ?? []), ...inPoll]) {
    const file = media && fileIn(media, `photo-${messageId}${files.length > 0 ? `-${files.length + 1}` : ''}.jpg`);
    if (file && !files.some(({ ref }) => ref === file.ref)) files.push(file);
  }
  return files;
}
