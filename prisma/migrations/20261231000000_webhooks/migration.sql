-- AlterEnum
ALTER TYPE "trigger_kind" ADD VALUE 'webhook';

-- AlterTable
ALTER TABLE "inbox" ADD COLUMN "gathers_until" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "alert_window" (
    "key" TEXT NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,
    "count" INTEGER NOT NULL,
    "started" TEXT[],

    CONSTRAINT "alert_window_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "thread_post" (
    "platform" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "message_id" TEXT NOT NULL,
    "session_id" TEXT NOT NULL,
    "is_root" BOOLEAN NOT NULL,
    "posted_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "thread_post_pkey" PRIMARY KEY ("platform","chat","message_id")
);

-- CreateIndex
CREATE INDEX "inbox_gathers_until_idx" ON "inbox"("gathers_until") WHERE (gathers_until IS NOT NULL);

-- CreateIndex
CREATE INDEX "thread_post_session_id_idx" ON "thread_post"("session_id");
