-- CreateTable
CREATE TABLE "process" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "holder" INTEGER,
    "config_hash" TEXT NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,
    "asked" INTEGER NOT NULL,
    "asked_by" TEXT NOT NULL DEFAULT '',
    "answered" INTEGER NOT NULL,
    "outcome" TEXT,

    CONSTRAINT "process_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "config_change" (
    "id" SERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "by" TEXT NOT NULL,
    "process" TEXT NOT NULL,
    "config_hash" TEXT NOT NULL,
    "keys" TEXT[],

    CONSTRAINT "config_change_pkey" PRIMARY KEY ("id")
);
