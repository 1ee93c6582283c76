-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateTable
CREATE TABLE "session" (
    "id" TEXT NOT NULL,
    "platform" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "thread" TEXT,
    "active_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "parent_id" TEXT,
    "opened_at" TIMESTAMPTZ(3),
    "speaker" TEXT,
    "events" INTEGER NOT NULL DEFAULT 0,
    "taken" INTEGER NOT NULL DEFAULT 0,
    "interrupt" INTEGER NOT NULL DEFAULT 0,
    "due_at" TIMESTAMPTZ(3),
    "awaiting" TEXT,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "lease_until" TIMESTAMPTZ(3),
    "claims" INTEGER NOT NULL DEFAULT 0,
    "activity" TEXT,
    "head" INTEGER NOT NULL DEFAULT 0,
    "base" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "inbox" (
    "session_id" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "platform" TEXT NOT NULL,
    "account" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "message_id" TEXT NOT NULL,
    "author_id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "ready" BOOLEAN NOT NULL,
    "received_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "busy" BOOLEAN NOT NULL,
    "resumed_at" TIMESTAMPTZ(3),
    "note_since" TIMESTAMPTZ(3),
    "note_id" TEXT,

    CONSTRAINT "inbox_pkey" PRIMARY KEY ("session_id","seq")
);

-- CreateTable
CREATE TABLE "checkpoint" (
    "session_id" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "body" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "checkpoint_pkey" PRIMARY KEY ("session_id","seq")
);

-- CreateTable
CREATE TABLE "outbox" (
    "id" BIGSERIAL NOT NULL,
    "key" TEXT NOT NULL,
    "platform" TEXT NOT NULL,
    "lane" TEXT NOT NULL,
    "address" TEXT NOT NULL,
    "content" TEXT NOT NULL,
    "replaces" TEXT,
    "turn_id" TEXT,
    "state" TEXT NOT NULL DEFAULT 'pending',
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "not_before" TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "claimed_at" TIMESTAMPTZ(3),
    "uncertain_since" TIMESTAMPTZ(3),
    "message_id" TEXT,
    "problem" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "outbox_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "gateway" (
    "platform" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "lease_until" TIMESTAMPTZ(3) NOT NULL,
    "heard_at" TIMESTAMPTZ(3),
    "restored_at" TIMESTAMPTZ(3),

    CONSTRAINT "gateway_pkey" PRIMARY KEY ("platform")
);

-- CreateTable
CREATE TABLE "moved_chat" (
    "platform" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "former_chat" TEXT NOT NULL,

    CONSTRAINT "moved_chat_pkey" PRIMARY KEY ("platform","chat")
);

-- CreateTable
CREATE TABLE "receipt" (
    "operation_id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "call" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "result" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "receipt_pkey" PRIMARY KEY ("operation_id")
);

-- CreateTable
CREATE TABLE "resource_lock" (
    "resource" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,

    CONSTRAINT "resource_lock_pkey" PRIMARY KEY ("resource")
);

-- CreateTable
CREATE TABLE "review" (
    "id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "turn_id" TEXT NOT NULL,
    "item" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "remind_at" TIMESTAMPTZ(3),
    "expires_at" TIMESTAMPTZ(3),
    "decision" TEXT,
    "decided_at" TIMESTAMPTZ(3),

    CONSTRAINT "review_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "file" (
    "session_id" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "data" BYTEA NOT NULL,

    CONSTRAINT "file_pkey" PRIMARY KEY ("session_id","id")
);

-- CreateTable
CREATE TABLE "timeline" (
    "id" BIGSERIAL NOT NULL,
    "session_id" TEXT NOT NULL,
    "turn_id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "type" TEXT NOT NULL,
    "event" TEXT NOT NULL,

    CONSTRAINT "timeline_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "evidence" (
    "id" BIGSERIAL NOT NULL,
    "session_id" TEXT NOT NULL,
    "turn_id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "body" TEXT NOT NULL,
    "hash" TEXT NOT NULL,

    CONSTRAINT "evidence_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "tally" (
    "key" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "tally_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "spend" (
    "account" TEXT NOT NULL,
    "usd" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "spend_pkey" PRIMARY KEY ("account")
);

-- CreateTable
CREATE TABLE "reservation" (
    "id" TEXT NOT NULL,
    "accounts" TEXT[],
    "usd" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "session_id" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,

    CONSTRAINT "reservation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "schedule" (
    "id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "platform" TEXT NOT NULL,
    "owner_id" TEXT NOT NULL,
    "made_in" TEXT,
    "audience" TEXT,
    "definition" TEXT NOT NULL,
    "next_at" TIMESTAMPTZ(3),
    "paused" BOOLEAN NOT NULL DEFAULT false,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "schedule_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "memory" (
    "id" TEXT NOT NULL,
    "audience" TEXT NOT NULL,
    "platform" TEXT NOT NULL,
    "author_id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "turn_id" TEXT NOT NULL,
    "kept" BOOLEAN NOT NULL DEFAULT false,
    "forgotten_in" TEXT,
    "body" TEXT NOT NULL,
    "terms" tsvector NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "memory_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "exchange" (
    "session_id" TEXT NOT NULL,
    "turn_id" TEXT NOT NULL,
    "audience" TEXT NOT NULL,
    "platform" TEXT NOT NULL,
    "author_id" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "terms" tsvector NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "exchange_pkey" PRIMARY KEY ("session_id","turn_id")
);

-- CreateTable
CREATE TABLE "unindexed" (
    "outcome_id" BIGINT NOT NULL,
    "session_id" TEXT NOT NULL,
    "turn_id" TEXT NOT NULL,
    "checkpoint" INTEGER NOT NULL,

    CONSTRAINT "unindexed_pkey" PRIMARY KEY ("outcome_id")
);

-- CreateTable
CREATE TABLE "turn_summary" (
    "id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "started_at" TIMESTAMPTZ(3) NOT NULL,
    "platform" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "former_chat" TEXT,
    "dm" BOOLEAN NOT NULL,
    "author_id" TEXT NOT NULL,
    "delegated" BOOLEAN NOT NULL,
    "outcome" TEXT,
    "was_held" BOOLEAN NOT NULL DEFAULT false,
    "usd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "tokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "agent" TEXT NOT NULL,
    "author_name" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "words" TEXT NOT NULL,

    CONSTRAINT "turn_summary_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "console_token" (
    "hash" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "viewer" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "console_token_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "console_address" (
    "url" TEXT NOT NULL,
    "started_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "console_address_pkey" PRIMARY KEY ("url")
);

-- CreateIndex
CREATE INDEX "session_due_at_idx" ON "session"("due_at") WHERE (due_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "session_platform_active_at_idx" ON "session"("platform", "active_at");

-- CreateIndex
CREATE INDEX "session_parent_id_idx" ON "session"("parent_id") WHERE (parent_id IS NOT NULL);

-- CreateIndex
CREATE INDEX "inbox_platform_author_id_received_at_idx" ON "inbox"("platform", "author_id", "received_at");

-- CreateIndex
CREATE INDEX "inbox_busy_idx" ON "inbox"("platform") WHERE (busy OR (NOT ready));

-- CreateIndex
CREATE UNIQUE INDEX "inbox_platform_account_chat_message_id_key" ON "inbox"("platform", "account", "chat", "message_id");

-- CreateIndex
CREATE UNIQUE INDEX "outbox_key_key" ON "outbox"("key");

-- CreateIndex
CREATE INDEX "outbox_platform_lane_id_idx" ON "outbox"("platform", "lane", "id") WHERE (state = ANY (ARRAY['pending'::text, 'sending'::text]));

-- CreateIndex
CREATE INDEX "outbox_turn_id_idx" ON "outbox"("turn_id");

-- CreateIndex
CREATE UNIQUE INDEX "receipt_in_doubt_key" ON "receipt"("session_id") WHERE (state = 'prepared'::text);

-- CreateIndex
CREATE INDEX "review_created_at_idx" ON "review"("created_at") WHERE (decision IS NULL);

-- CreateIndex
CREATE INDEX "review_session_id_idx" ON "review"("session_id");

-- CreateIndex
CREATE INDEX "timeline_session_id_id_idx" ON "timeline"("session_id", "id");

-- CreateIndex
CREATE INDEX "timeline_turn_started_idx" ON "timeline"("turn_id") WHERE (type = 'turn_started'::text);

-- CreateIndex
CREATE INDEX "evidence_session_id_idx" ON "evidence"("session_id");

-- CreateIndex
CREATE UNIQUE INDEX "schedule_session_id_key" ON "schedule"("session_id");

-- CreateIndex
CREATE INDEX "schedule_platform_owner_id_idx" ON "schedule"("platform", "owner_id");

-- CreateIndex
CREATE INDEX "memory_audience_at_idx" ON "memory"("audience", "at");

-- CreateIndex
CREATE INDEX "memory_session_id_turn_id_idx" ON "memory"("session_id", "turn_id");

-- CreateIndex
CREATE INDEX "memory_forgotten_in_idx" ON "memory"("forgotten_in");

-- CreateIndex
CREATE INDEX "exchange_audience_idx" ON "exchange"("audience");

-- CreateIndex
CREATE INDEX "exchange_terms_idx" ON "exchange" USING GIN ("terms");

-- CreateIndex
CREATE INDEX "turn_summary_started_at_idx" ON "turn_summary"("started_at");

-- CreateIndex
CREATE INDEX "turn_summary_session_id_started_at_idx" ON "turn_summary"("session_id", "started_at");

-- AddForeignKey
ALTER TABLE "inbox" ADD CONSTRAINT "inbox_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "checkpoint" ADD CONSTRAINT "checkpoint_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "receipt" ADD CONSTRAINT "receipt_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "review" ADD CONSTRAINT "review_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "file" ADD CONSTRAINT "file_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memory" ADD CONSTRAINT "memory_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "exchange" ADD CONSTRAINT "exchange_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "unindexed" ADD CONSTRAINT "unindexed_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "turn_summary" ADD CONSTRAINT "turn_summary_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Signals. They are delivered on commit and only make things fast: each has a slower, polled path behind it.
CREATE FUNCTION signal_outbox() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('agate_outbox', NEW.platform);
  RETURN NULL;
END $$;

CREATE TRIGGER signal_outbox AFTER INSERT ON "outbox" FOR EACH ROW EXECUTE FUNCTION signal_outbox();

CREATE FUNCTION signal_interrupt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('agate_interrupt', NEW.id);
  RETURN NULL;
END $$;

CREATE TRIGGER signal_interrupt AFTER UPDATE OF "interrupt" ON "session"
  FOR EACH ROW WHEN (NEW."interrupt" > OLD."interrupt") EXECUTE FUNCTION signal_interrupt();

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' AND current_setting('agate.erasing', true) = 'on' THEN
    RETURN NULL;
  END IF;
  RAISE EXCEPTION 'The table % is append-only', TG_TABLE_NAME;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON "timeline" EXECUTE FUNCTION refuse_change();

-- What follows from the end of a turn, in the commit that ends it and with no round trip of its own.
CREATE FUNCTION settle_turn() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  -- An event may hold an escaped NUL, which Postgres cannot read as JSON.
  outcome text := substring(NEW.event FROM '"kind":"(\w+)"');
BEGIN
  IF outcome = 'answered' THEN
    -- That a chat refused an answer is known only after its turn, so it counts at the next.
    UPDATE schedule SET failures = CASE WHEN (
      SELECT bool_and(state = 'failed') FROM outbox JOIN session ON session.id = NEW.session_id
      WHERE lane = concat(session.platform, ':', chat, '/' || thread) AND turn_id = (
        SELECT turn_id FROM timeline WHERE session_id = NEW.session_id AND turn_id <> NEW.turn_id ORDER BY id DESC LIMIT 1
      )
    ) THEN failures + 1 ELSE 0 END WHERE session_id = NEW.session_id;
    -- What a reviewer had to rewrite vouches for nothing that the model did to memory on the way.
    IF NEW.event NOT LIKE '%"by":"edit"%' THEN
      UPDATE memory SET kept = true WHERE session_id = NEW.session_id AND turn_id = NEW.turn_id;
      DELETE FROM memory WHERE forgotten_in = NEW.session_id;
    END IF;
    INSERT INTO unindexed (outcome_id, session_id, turn_id, checkpoint)
      SELECT NEW.id, id, NEW.turn_id, head FROM session WHERE id = NEW.session_id;
  ELSIF outcome <> 'held' THEN
    UPDATE schedule SET failures = failures + 1 WHERE session_id = NEW.session_id;
  END IF;
  IF outcome <> 'held' THEN
    DELETE FROM memory WHERE session_id = NEW.session_id AND turn_id = NEW.turn_id AND NOT kept;
    UPDATE memory SET forgotten_in = NULL WHERE forgotten_in = NEW.session_id;
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER settle_turn AFTER INSERT ON "timeline"
  FOR EACH ROW WHEN (NEW."type" = 'outcome') EXECUTE FUNCTION settle_turn();

-- Keeps turn_summary, in the commit that writes the timeline and with no round trip of its own.
CREATE FUNCTION summarise_turn() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  -- Postgres cannot read an escaped NUL or lone surrogate as JSON.
  event jsonb := regexp_replace(NEW.event, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'g');
  asker jsonb := event -> 'asker';
BEGIN
  IF NEW.type = 'turn_started' THEN
    INSERT INTO turn_summary (
      id, session_id, started_at, platform, chat, former_chat, dm, author_id, delegated, agent, author_name, title, words
    )
    SELECT NEW.turn_id, id, NEW.at, asker #>> '{address,platform}', asker #>> '{address,chat}', asker ->> 'formerChat',
      (asker -> 'dm')::boolean, asker #>> '{person,id}',
      EXISTS (SELECT FROM inbox WHERE session_id = NEW.session_id AND seq = 1 AND account = 'subagent'),
      event ->> 'agent', left(asker #>> '{person,name}', 80), left(event ->> 'request', 160),
      lower(concat_ws(' ', id, concat(asker #>> '{address,platform}', ':', asker #>> '{address,chat}'),
        asker #>> '{person,id}', left(asker #>> '{person,name}', 80), event ->> 'agent', left(event ->> 'request', 1000)))
    FROM session WHERE id = NEW.session_id
    ON CONFLICT (id) DO NOTHING;
  ELSE
    UPDATE turn_summary SET
      outcome = event #>> '{outcome,kind}', was_held = was_held OR event #>> '{outcome,kind}' = 'held',
      usd = coalesce((event #>> '{spent,usd}')::float8, 0), tokens = coalesce((event #>> '{spent,tokens}')::float8, 0),
      words = concat_ws(' ', words, lower(left(event #>> '{outcome,text}', 1000)))
    WHERE id = NEW.turn_id;
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER summarise_turn AFTER INSERT ON "timeline"
  FOR EACH ROW WHEN (NEW."type" IN ('turn_started', 'outcome')) EXECUTE FUNCTION summarise_turn();

-- A summary quotes its turn, so it is erased with it.
CREATE FUNCTION forget_turn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM turn_summary WHERE id = OLD.turn_id;
  RETURN NULL;
END $$;

CREATE TRIGGER forget_turn AFTER DELETE ON "timeline"
  FOR EACH ROW WHEN (OLD."type" = 'turn_started') EXECUTE FUNCTION forget_turn();
