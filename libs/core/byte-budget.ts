const MIB = 2 ** 20;

/** A file counts as at least this large, which bounds how many are handled at once. */
export const SMALL_FILE_BYTES = MIB;

/** Runs `work` once there is room for a file of this size. A wait that the signal ends rejects with its reason. */
export type ByteBudget = <T>(bytes: number, signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

/** First come, first served. A file that is larger than all of the room has it alone. */
function openLine(room: number): ByteBudget {
  const waiting = new Set<{ bytes: number; admit(): void }>();
  let held = 0;

  function admitNext(): void {
    for (const waiter of waiting) {
      if (held > 0 && held + waiter.bytes > room) return;
      waiting.delete(waiter);
      held += waiter.bytes;
      waiter.admit();
    }
  }

  return async (bytes, signal, work) => {
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const waiter = {
        bytes,
        admit(): void {
          signal.removeEventListener('abort', leave);
          resolve();
        },
      };
      function leave(): void {
        waiting.delete(waiter);
        reject(signal.reason);
        admitNext();
      }
      signal.addEventListener('abort', leave, { once: true });
      waiting.add(waiter);
      admitNext();
    });
    try {
      return await work();
    } finally {
      held -= bytes;
      admitNext();
    }
  };
}

/**
 * Bounds the bytes of the files that one kind of work holds in memory. Small, medium and large files each have a line of
 * their own, so none waits for a file of another size. `largeMiB` is the room for those of over 8 MiB.
 */
export function openByteBudget({ largeMiB }: { largeMiB: number }): ByteBudget {
  const [small, medium, large] = [openLine(8 * MIB), openLine(16 * MIB), openLine(largeMiB * MIB)];
  return (bytes, signal, work) => {
    if (bytes <= SMALL_FILE_BYTES) return small(SMALL_FILE_BYTES, signal, work);
    return (bytes <= 8 * MIB ? medium : large)(bytes, signal, work);
  };
}

/** Waits until there is room for a file of this size. */
export type TakeRoom = (bytes: number) => Promise<void>;

/** For work that learns a file's size only on its way. Any room that it takes is its own until it ends. */
export async function takingRoom<T>(
  budget: ByteBudget,
  signal: AbortSignal,
  work: (takeRoom: TakeRoom) => Promise<T>,
): Promise<T> {
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  const takeRoom: TakeRoom = (bytes) =>
    new Promise((admit, refuse) => {
      budget(bytes, signal, () => {
        admit();
        return ended;
      }).catch(refuse);
    });
  return work(takeRoom).finally(end);
}
