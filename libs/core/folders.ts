/** Where a turn's tools work. Both paths are absolute. */
export interface Folders {
  /** The root of every path that the model gives. The folder exists. */
  workspace: string;
  /**
   * Where the conversation's uploads are kept when the workspace is shared with other conversations. Each folder in
   * here appears to the model as `uploads/FOLDER` in the workspace.
   */
  uploads?: string;
}
