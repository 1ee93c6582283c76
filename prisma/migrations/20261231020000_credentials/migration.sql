-- AlterEnum
ALTER TYPE "wait_reason" ADD VALUE 'sign_in';

-- CreateTable
CREATE TABLE "credential" (
    "owner" TEXT NOT NULL,
    "server" TEXT NOT NULL,
    "url_hash" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "connected_at" TIMESTAMPTZ(3) NOT NULL,
    "locked_until" TIMESTAMPTZ(3),

    CONSTRAINT "credential_pkey" PRIMARY KEY ("owner","server")
);

-- CreateTable
CREATE TABLE "sign_in" (
    "id" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "server" TEXT NOT NULL,
    "url_hash" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "state_hash" TEXT,
    "code_hash" TEXT,
    "tries" INTEGER NOT NULL DEFAULT 0,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "sign_in_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "sign_in_state_hash_key" ON "sign_in"("state_hash");

-- CreateIndex
CREATE UNIQUE INDEX "sign_in_owner_server_key" ON "sign_in"("owner", "server");
