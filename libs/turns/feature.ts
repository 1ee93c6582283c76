import type { Press, PressReply } from '../channels/channel.js';
import type { Config } from '../config/config.js';
import type { Asker } from '../core/address.js';
import type { Observation } from '../core/verdict.js';
import type { Tool } from '../tools/tool.js';
import type { Claim } from './claim.js';
import type { Citing, TurnContext } from './context.js';
import type { Draft, EndedTurn } from './draft.js';
import type { Services } from './services.js';

/** All that a feature adds to Agate. The apps hand these to the layers below, which know none of them by name. */
export interface Feature {
  tools?(context: TurnContext): Tool[];
  /**
   * Called before an authorized call takes its lock or its receipt. Gives what to tell the model if the call cannot run,
   * or throws `Parked` if it has to wait.
   */
  beforeCall?(context: TurnContext, tool: Tool): Promise<string | undefined>;
  /** Chat commands, by name. Each gives its reply, and calls no model. */
  commands?: Record<string, (services: Services, sender: Sender, words: string) => Promise<string>>;
  /** Buttons, by what their data holds before its colon. Each is given what follows that. */
  buttons?: Record<string, (services: Services, press: Press, id: string) => Promise<PressReply>>;
  /** Looks up the marks in a candidate. Gives nothing for an agent that has nothing to cite. */
  cite?(context: TurnContext, candidate: string): Promise<Citing | undefined>;
  /** What a turn's judge has to see that is not in its history. */
  evidence?(context: TurnContext): Promise<Observation[]>;
  /** Called before the commit that ends a turn. What it adds to the draft is committed with that ending. */
  onTurnEnd?(turn: EndedTurn, claim: Claim, draft: Draft): void | Promise<void>;
  /** What a worker does for it besides turns, until the signal aborts. */
  run?(services: Services, signal: AbortSignal): Promise<void>;
  /** The sections of the config that `run` reads only as it starts. It starts afresh when a reload changes one. */
  runsWith?: (keyof Config)[];
}

/** Who gave a command, and the agent that answers them. */
export interface Sender {
  asker: Asker;
  agent: string;
}
