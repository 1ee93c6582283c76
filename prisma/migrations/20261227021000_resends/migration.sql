ALTER TABLE "outbox" ADD COLUMN "resent_by" TEXT, ADD COLUMN "resent_at" TIMESTAMPTZ(3);

CREATE INDEX "turn_undelivered_idx" ON "turn"("ended_at") WHERE (delivery = 'failed'::delivery_state);
