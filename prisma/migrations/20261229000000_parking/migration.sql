ALTER TYPE "wait_reason" ADD VALUE 'lock';
ALTER TYPE "wait_reason" ADD VALUE 'budget';
ALTER TYPE "wait_reason" ADD VALUE 'provider';
ALTER TYPE "wait_reason" ADD VALUE 'lane';

ALTER TABLE "session"
  ADD COLUMN "principal" TEXT,
  ADD COLUMN "holder" INTEGER,
  ADD COLUMN "line" TEXT,
  ADD COLUMN "line_since" TIMESTAMPTZ(6),
  ADD COLUMN "wake_at" TIMESTAMPTZ(6);

CREATE INDEX "session_line_line_since_idx" ON "session"("line", "line_since") WHERE (line IS NOT NULL);

CREATE TABLE "model_pause" (
    "model" TEXT NOT NULL,
    "failures" INTEGER NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "model_pause_pkey" PRIMARY KEY ("model")
);

CREATE FUNCTION signal_alarm() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('agate_alarm', '');
  RETURN NULL;
END $$;

CREATE TRIGGER signal_alarm AFTER UPDATE OF "wake_at" ON "session"
  FOR EACH ROW WHEN (NEW."wake_at" IS NOT NULL AND NEW."wake_at" IS DISTINCT FROM OLD."wake_at")
  EXECUTE FUNCTION signal_alarm();
