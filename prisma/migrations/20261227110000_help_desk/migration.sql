ALTER TYPE "trigger_kind" ADD VALUE 'handover';

ALTER TYPE "outcome_kind" ADD VALUE 'silent';
ALTER TYPE "outcome_kind" ADD VALUE 'shadowed';
ALTER TYPE "outcome_kind" ADD VALUE 'declined';
ALTER TYPE "outcome_kind" ADD VALUE 'handed_over';

ALTER TABLE "inbox" ADD COLUMN "unasked" BOOLEAN NOT NULL DEFAULT false;
CREATE INDEX "inbox_unasked_idx" ON "inbox"("platform", "chat", "received_at") WHERE (unasked);

ALTER TABLE "turn" ADD COLUMN "unasked" BOOLEAN NOT NULL DEFAULT false;

CREATE TABLE "passage_mark" (
    "session_id" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "passage_key" TEXT NOT NULL,

    CONSTRAINT "passage_mark_pkey" PRIMARY KEY ("session_id","number"),
    CONSTRAINT "passage_mark_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE UNIQUE INDEX "passage_mark_session_id_passage_key_key" ON "passage_mark"("session_id", "passage_key");

CREATE TABLE "lookup" (
    "turn_id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "cited" TEXT[] DEFAULT ARRAY[]::TEXT[],

    CONSTRAINT "lookup_pkey" PRIMARY KEY ("turn_id"),
    CONSTRAINT "lookup_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX "lookup_session_id_idx" ON "lookup"("session_id");

CREATE TABLE "ballot" (
    "turn_id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "answer" TEXT NOT NULL,

    CONSTRAINT "ballot_pkey" PRIMARY KEY ("turn_id"),
    CONSTRAINT "ballot_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "session"("id") ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX "ballot_session_id_idx" ON "ballot"("session_id");

CREATE TABLE "vote" (
    "turn_id" TEXT NOT NULL,
    "voter" TEXT NOT NULL,
    "helpful" BOOLEAN NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "vote_pkey" PRIMARY KEY ("turn_id","voter"),
    CONSTRAINT "vote_turn_id_fkey" FOREIGN KEY ("turn_id") REFERENCES "ballot"("turn_id") ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX "vote_voter_idx" ON "vote"("voter");
