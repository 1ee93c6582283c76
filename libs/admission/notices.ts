// All that a sender is told before a turn begins.

export const NOTHING_TO_STOP = 'Nothing is running here.';
export const STOPPING = 'Stopping.';
export const AFRESH = 'Starting afresh. I no longer see the conversation so far.';
export const HANDING_OVER = 'Passing your question on to a person.';
export const NOTHING_TO_HAND_OVER = 'What would you like to ask a person? Write !human and then your question.';
export const NOT_HEARD = "I'm not set up to answer you here. The operator can add you.";
export const stranger = (id: string): string =>
  `I only answer people who are on my list. To be added, give the operator your id: ${id}`;
export const tooLong = (characters: number): string =>
  `That message is over my limit of ${characters} characters, so I have not read it. Send it as a file instead.`;
export const tooFast = (perMinute: number): string =>
  `You are over my limit of ${perMinute} messages a minute, so I am skipping yours for now. Wait a minute, then send them again.`;
export const backlogFull = (backlog: number): string =>
  `${backlog} messages are already waiting here, which is my limit, so I am skipping new ones. Send them again once I have answered.`;

export const HELP = `Ask me anything: mention me in a channel, or just write in a DM or a thread of ours. Every answer is checked before you see it.
!ask QUESTION asks, without a mention
!stop ends my work for you, or withdraws your held answer
!new starts afresh, without the earlier conversation
!status shows what is happening, and what has been spent
!why explains your last outcome
!human hands your question over to a person
!memory lists what I remember in this chat, and !memory delete ID deletes one
!disconnect lists your sign-ins to other services, and !disconnect NAME ends one
!console gives a reviewer a link to the console
!help shows this`;

export const notYours = (names: string): string => `That work is for ${names}. Only they or a reviewer can stop it.`;
export const othersGoOn = (names: string): string => `The work for ${names} goes on.`;
export const notAfresh = (names: string): string =>
  `I have not started afresh, because I still have work here for ${names}. Only they or a reviewer can end it.`;

export const alertTitle = (name: string, subject?: string): string =>
  `Alert from ${name}${subject ? `: ${subject}` : ''}`;
export const stormTitle = (name: string): string =>
  `More alerts from ${name} than I can take one by one. I look into the rest together, here.`;
