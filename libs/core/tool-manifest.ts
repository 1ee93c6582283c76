import { type DataClass, type Effect, MODES, type Mode } from './authority.js';

/**
 * What a tool is, declared once beside it. Config checks, the tool plan, delegation, `doctor` and the console all
 * derive their answers from this value.
 */
export interface ToolManifest {
  name: string;
  /** The name that an operator would write, where the model has to be given an alias. A policy may use either. */
  fullName?: string;
  effect: Effect;
  dataClass: DataClass;
  /** The modes in which a turn may have it. */
  modes: readonly Mode[];
  /** Whether its result depends on whom the turn acts for, so that no other principal could have got it. */
  perPrincipal: boolean;
  /** Whether a policy must name it in full, so that no wildcard grants it. */
  namedInFull: boolean;
  /** Whether a sub-agent gets it from its parent, as far as `isInherited` allows. */
  inherited: boolean;
  /** Whether it only reads the agent's own workspace, memory or skills, and so needs no policy rule. */
  readsOwnData: boolean;
  /** Another tool whose work this one only reads. An agent that is granted that one needs no rule for this one. */
  comesWith?: ToolManifest;
}

export const toolManifest = (
  declared: Pick<ToolManifest, 'name' | 'effect'> & Partial<ToolManifest>,
): ToolManifest => ({
  dataClass: 'public',
  modes: MODES,
  perPrincipal: false,
  namedInFull: false,
  inherited: true,
  readsOwnData: false,
  ...declared,
});

/** Whatever its manifest says, a sub-agent gets no tool that speaks to people, administers or reads personal data. */
export const isInherited = ({ inherited, effect, dataClass }: ToolManifest): boolean =>
  inherited && effect !== 'communicate' && effect !== 'admin' && dataClass === 'public';
