-- Format 2: a turn acts for one principal, and has a row of its own that says how far it has got.

CREATE TYPE "trigger_kind" AS ENUM ('chat', 'schedule', 'terminal', 'mcp', 'delegation');
CREATE TYPE "turn_state" AS ENUM ('running', 'waiting', 'held', 'ended');
CREATE TYPE "wait_reason" AS ENUM ('approval', 'settlement', 'release', 'children');
CREATE TYPE "outcome_kind" AS ENUM ('answered', 'held', 'rejected', 'stopped');
CREATE TYPE "delivery_state" AS ENUM ('pending', 'sent', 'failed');

-- A process that is still running takes its locks in any order. So all are taken here, where a deadlock costs only
-- another try.
DO $$
BEGIN
  LOOP
    BEGIN
      LOCK TABLE "session", "inbox", "outbox", "timeline", "turn_summary", "unindexed", "spend", "reservation",
        "receipt", "file", "memory", "gateway";
      RETURN;
    EXCEPTION WHEN deadlock_detected THEN NULL;
    END;
  END LOOP;
END $$;

ALTER TABLE "session"
  ADD COLUMN "deferred" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
  ADD COLUMN "attempts" INTEGER NOT NULL DEFAULT 0;
UPDATE "session" SET attempts = claims WHERE claims > 0;

DROP TRIGGER settle_turn ON "timeline";
DROP TRIGGER summarise_turn ON "timeline";
DROP TRIGGER forget_turn ON "timeline";
DROP FUNCTION settle_turn, summarise_turn, forget_turn;

ALTER TABLE "inbox" RENAME COLUMN "account" TO "source";
ALTER INDEX "inbox_platform_account_chat_message_id_key" RENAME TO "inbox_platform_source_chat_message_id_key";
ALTER TABLE "inbox" ADD COLUMN "trigger" "trigger_kind" NOT NULL DEFAULT 'chat';
UPDATE "inbox" SET trigger = CASE source
  WHEN 'subagent' THEN 'delegation' WHEN 'schedule' THEN 'schedule' WHEN 'mcp' THEN 'mcp' ELSE 'terminal'
END::trigger_kind
WHERE source IN ('subagent', 'schedule') OR platform = 'local';

ALTER TABLE "outbox" RENAME COLUMN "lane" TO "conversation_key";
ALTER INDEX "outbox_platform_lane_id_idx" RENAME TO "outbox_platform_conversation_key_id_idx";
ALTER TABLE "outbox" ADD COLUMN "is_answer" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "spend" RENAME COLUMN "account" TO "budget_key";
ALTER TABLE "reservation" RENAME COLUMN "accounts" TO "budget_keys";
-- The operator is one principal, whichever messenger a schedule posts to.
WITH moved AS (DELETE FROM "spend" WHERE budget_key ~ '^user (slack|discord|telegram):operator ' RETURNING *)
INSERT INTO "spend" (budget_key, usd, tokens)
SELECT 'user operator ' || split_part(budget_key, ' ', 3), sum(usd), sum(tokens) FROM moved GROUP BY 1;

ALTER TABLE "receipt" ADD COLUMN "principal" TEXT;
ALTER TABLE "file" ADD COLUMN "visible_to" TEXT;
ALTER TABLE "memory" ADD COLUMN "agent" TEXT;

CREATE TABLE "turn" (
    "id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "trigger" "trigger_kind" NOT NULL,
    "principal" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "last_seq" INTEGER,
    "started_at" TIMESTAMPTZ(3) NOT NULL,
    "ended_at" TIMESTAMPTZ(3),
    "state" "turn_state" NOT NULL,
    "waiting_for" "wait_reason",
    "review_id" TEXT,
    "outcome" "outcome_kind",
    "result" TEXT,
    "was_held" BOOLEAN NOT NULL DEFAULT false,
    "delivery" "delivery_state",
    "usd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "tokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "delegated_usd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "delegated_tokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "platform" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "thread" TEXT,
    "former_chat" TEXT,
    "dm" BOOLEAN NOT NULL,
    "author_id" TEXT NOT NULL,
    "author_name" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "words" TEXT NOT NULL,
    "personal" BOOLEAN NOT NULL DEFAULT false,
    "indexed" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "turn_pkey" PRIMARY KEY ("id")
);

-- Events are cut as text, since Postgres cannot read an escaped NUL or lone surrogate as JSON. Format 1 wrote their
-- keys in a fixed order, and a quotation mark inside a JSON string is always escaped.
WITH started AS (
  SELECT DISTINCT ON (turn_id) turn_id, id, event FROM "timeline" WHERE type = 'turn_started' ORDER BY turn_id, id
), ended AS (
  SELECT DISTINCT ON (turn_id) turn_id, at, event FROM "timeline" WHERE type = 'outcome' ORDER BY turn_id, id DESC
), latest AS (
  -- A turn is open if no turn has begun or ended in its session since, and the session still has work or waits.
  SELECT session_id, max(id) AS id FROM "timeline"
  WHERE type IN ('turn_started', 'outcome') AND NOT starts_with(event, '{"type":"outcome","outcome":{"kind":"held"')
  GROUP BY session_id
), old AS (
  SELECT summary.*, session.thread, session.taken, session.awaiting, ended.at AS ended_at,
    started.id = latest.id AND (session.due_at IS NOT NULL OR session.awaiting IS NOT NULL) AS is_open,
    substring(started.event FROM ',"mode":"(\w+)","request":') AS mode,
    left(substr(started.event, strpos(started.event, ',"request":') + 11), -1) AS request,
    substring(ended.event FROM '^\{"type":"outcome","outcome":(.*),"spent":\{[^{}]*\}\}$') AS result,
    (SELECT substring(item FROM '"subject":\{"kind":"(\w+)"') FROM "review" WHERE id = session.awaiting) AS awaited
  FROM "turn_summary" AS summary
  JOIN "session" ON session.id = summary.session_id
  JOIN started ON started.turn_id = summary.id
  LEFT JOIN ended ON ended.turn_id = summary.id
  JOIN latest ON latest.session_id = summary.session_id
)
INSERT INTO "turn" (
  id, session_id, trigger, principal, agent, last_seq, started_at, ended_at, state, waiting_for, review_id, outcome,
  result, was_held, usd, tokens, platform, chat, thread, former_chat, dm, author_id, author_name, request, title, words,
  indexed
)
SELECT id, session_id,
  CASE
    WHEN delegated THEN 'delegation' WHEN mode = 'DAEMON' THEN 'chat' WHEN mode = 'SCHEDULER' THEN 'schedule'
    WHEN mode = 'HEADLESS' THEN 'mcp' ELSE 'terminal'
  END::trigger_kind,
  CASE WHEN author_id = 'operator' AND platform <> 'local' THEN 'operator' ELSE platform || ':' || author_id END,
  agent, CASE WHEN is_open THEN taken END, started_at, CASE WHEN NOT is_open THEN coalesce(ended_at, started_at) END,
  CASE
    WHEN NOT is_open THEN 'ended' WHEN awaiting IS NULL THEN 'running' WHEN awaited = 'answer' THEN 'held' ELSE 'waiting'
  END::turn_state,
  CASE
    WHEN NOT is_open OR awaiting IS NULL THEN NULL WHEN awaiting = 'children' THEN 'children'
    WHEN awaited = 'answer' THEN 'release' WHEN awaited = 'effect' THEN 'settlement' ELSE 'approval'
  END::wait_reason,
  CASE WHEN is_open THEN nullif(awaiting, 'children') END,
  outcome::outcome_kind, result, was_held, usd, tokens, platform, chat, thread, former_chat, dm, author_id, author_name,
  request, title, words, NOT is_open
FROM old;

-- A checkpoint that is missing proves nothing, and so counts as personal.
UPDATE "turn" SET indexed = false, personal = coalesce((
  SELECT body ~ '"plainBefore":\d+,"personalTo":' FROM "checkpoint"
  WHERE session_id = unindexed.session_id AND seq = unindexed.checkpoint
), true)
FROM "unindexed" WHERE turn.id = unindexed.turn_id;

-- An answer's parts are the last that its turn queued for the asker's conversation, in the commit that ended it.
UPDATE "outbox" SET is_answer = true FROM (
  SELECT turn.id, conversation_key, max(created_at) AS created_at FROM "turn" JOIN "outbox" ON turn_id = turn.id
  WHERE outcome = 'answered' AND replaces IS NULL AND conversation_key = concat(turn.platform, ':', chat, '/' || thread)
  GROUP BY 1, 2
) AS answer
WHERE (turn_id, outbox.conversation_key, outbox.created_at) = (answer.id, answer.conversation_key, answer.created_at);
UPDATE "turn" SET delivery = parts.delivery FROM (
  SELECT turn_id, CASE
    WHEN bool_or(state = 'failed') THEN 'failed' WHEN bool_and(state = 'sent') THEN 'sent' ELSE 'pending'
  END::delivery_state AS delivery
  FROM "outbox" WHERE is_answer GROUP BY turn_id
) AS parts WHERE turn.id = parts.turn_id;

CREATE INDEX "turn_started_at_idx" ON "turn"("started_at");
CREATE INDEX "turn_session_id_started_at_idx" ON "turn"("session_id", "started_at");
CREATE INDEX "turn_open_idx" ON "turn"("session_id") WHERE (state <> 'ended'::turn_state);
CREATE INDEX "turn_unindexed_idx" ON "turn"("ended_at") WHERE ((outcome = 'answered'::outcome_kind) AND (NOT indexed));
ALTER TABLE "turn" ADD CONSTRAINT "turn_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- A memory is now forgotten by a turn, since a session may have several that are open.
UPDATE "memory" SET forgotten_in = (SELECT id FROM "turn" WHERE session_id = memory.forgotten_in AND state <> 'ended' LIMIT 1)
WHERE forgotten_in IS NOT NULL;

-- A held answer now makes only its asker wait, so other people's messages behind one are due.
UPDATE "session" SET due_at = now() FROM "turn"
WHERE turn.session_id = session.id AND turn.state = 'held' AND due_at IS NULL AND EXISTS (
  SELECT FROM "inbox"
  WHERE inbox.session_id = session.id AND seq > taken AND kind = 'message' AND inbox.author_id <> turn.author_id
);

DROP TABLE "turn_summary", "unindexed";
DROP INDEX "timeline_turn_started_idx";
ALTER TABLE "session" DROP COLUMN "awaiting";

-- A process of format 1 would show one person's data to another. It can claim no session and no messenger from now on.
CREATE FUNCTION refuse_format_1() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'A newer Agate has upgraded this database to format 2, so this older process takes no more work. Stop it, and start the newer version in its place.';
END $$;

CREATE TRIGGER refuse_format_1 BEFORE UPDATE OF "claims" ON "session" EXECUTE FUNCTION refuse_format_1();

ALTER TABLE "gateway" ADD COLUMN "format" INTEGER NOT NULL DEFAULT 1;
UPDATE "gateway" SET epoch = epoch + 1;
CREATE TRIGGER refuse_format_1 BEFORE INSERT ON "gateway"
  FOR EACH ROW WHEN (NEW."format" = 1) EXECUTE FUNCTION refuse_format_1();
