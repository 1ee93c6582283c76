-- AlterTable
ALTER TABLE "session" ADD COLUMN "unsaved_calls" TEXT;

-- AlterTable
ALTER TABLE "reservation" ADD COLUMN "owed_usd" DOUBLE PRECISION NOT NULL DEFAULT 0,
ADD COLUMN "owed_tokens" DOUBLE PRECISION NOT NULL DEFAULT 0;
