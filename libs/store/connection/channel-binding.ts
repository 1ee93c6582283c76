import pg from 'pg';

const REFUSAL = 'The server does not offer the channel binding that channel_binding=require asks for';

/** `pg` binds the channel where it can, and otherwise signs in without. This client hangs up before it sends a password. */
export class BindingClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    const { connection } = this;
    const refuse = (): void => {
      connection.stream.destroy();
      connection.emit('error', new Error(REFUSAL));
    };
    connection.on('authenticationCleartextPassword', refuse);
    connection.on('authenticationMD5Password', refuse);
    connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!mechanisms.includes('SCRAM-SHA-256-PLUS')) refuse();
    });
    // The server may let the client in only after its own proof, which `pg` checks.
    connection.on('authenticationOk', refuse);
    connection.on('authenticationSASLFinal', () => connection.off('authenticationOk', refuse));
  }
}
