CREATE TABLE "outage" (
    "id" TEXT NOT NULL,
    "component" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "cause" TEXT NOT NULL,
    "detail" TEXT,
    "since" TIMESTAMPTZ(3) NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,
    "ended_at" TIMESTAMPTZ(3),
    "told" TEXT NOT NULL DEFAULT 'nothing',

    CONSTRAINT "outage_pkey" PRIMARY KEY ("id")
);

CREATE UNIQUE INDEX "outage_open_key" ON "outage"("component", "name") WHERE (ended_at IS NULL);
