// Files: the bot's three-step uploads, users' own, and downloads.
import { checkBlocks } from './blocks.js';
import { fail, shortId } from './protocol.js';

const SIGN_IN_PAGE = Buffer.from(
  '<!DOCTYPE html><html lang="en-US"><head><title>Sign in | Slack</title></head></html>',
);

/** `urlOf(path)` is an address on the fake's own server. */
export function createFiles(workspace, posts, urlOf) {
  const files = new Map();
  const find = (id) => files.get(id) ?? fail('file_not_found');

  const onWire = ({ data, post: _post, signIn: _signIn, ...file }) => ({
    size: data.length,
    url_private: urlOf(`/download/${file.id}`),
    ...file,
  });

  function create(fields) {
    const file = { id: `F${shortId()}`, ...fields };
    files.set(file.id, file);
    return file;
  }

  return {
    /** A user's `{name, data}`, with any other fields of Slack's, as a message lists it. */
    add: (file) => onWire(create(file)),

    upload(id, data) {
      find(id).data = data;
    },

    /** Without the token or the scope, or for a file marked `signIn`, Slack sends its sign-in page with a 200. */
    download: (id, token) =>
      token && workspace.scopes.has('files:read') && !find(id).signIn ? find(id).data : SIGN_IN_PAGE,

    methods: {
      'files.getUploadURLExternal'({ filename, length }) {
        if (!filename || !(Number(length) > 0)) fail('invalid_arguments');
        const { id } = create({ name: filename });
        return { file_id: id, upload_url: urlOf(`/upload/${id}`) };
      },
      'files.completeUploadExternal'(params) {
        const [{ id }] = params.files ?? fail('invalid_arguments');
        const file = find(id);
        if (!file.data || file.post) fail('file_not_found');
        const content = { subtype: 'file_share', text: '', blocks: checkBlocks(params.blocks), files: [onWire(file)] };
        file.post = posts.send(params.channel_id, content, { thread: params.thread_ts, files: [file] });
        return { files: content.files };
      },
      'files.info': ({ file }) => ({ file: onWire(find(file)) }),
      'files.delete'({ file }) {
        const { post } = find(file);
        files.delete(file);
        if (post) posts.remove(post);
      },
    },
  };
}
