CREATE TABLE "knowledge_source" (
    "id" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "lease_until" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "wanted_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "tried_at" TIMESTAMPTZ(3),
    "synced_at" TIMESTAMPTZ(3),
    "failure" TEXT,
    "problems" TEXT NOT NULL DEFAULT '[]',

    CONSTRAINT "knowledge_source_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "knowledge_segment" (
    "id" SERIAL NOT NULL,
    "source_id" TEXT NOT NULL,
    "published" BOOLEAN NOT NULL DEFAULT false,
    "size" INTEGER NOT NULL,
    "removed" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
    "length" INTEGER NOT NULL,

    CONSTRAINT "knowledge_segment_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "knowledge_document" (
    "id" SERIAL NOT NULL,
    "segment_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "stamp" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "first" INTEGER NOT NULL,
    "count" INTEGER NOT NULL,
    "length" INTEGER NOT NULL,

    CONSTRAINT "knowledge_document_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "knowledge_passage" (
    "segment_id" INTEGER NOT NULL,
    "ordinal" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "document" TEXT NOT NULL,
    "titles" TEXT NOT NULL,
    "place" TEXT,
    "text" TEXT NOT NULL,

    CONSTRAINT "knowledge_passage_pkey" PRIMARY KEY ("segment_id","ordinal")
);

CREATE TABLE "knowledge_postings" (
    "segment_id" INTEGER NOT NULL,
    "term" TEXT NOT NULL,
    "packed" BYTEA NOT NULL,

    CONSTRAINT "knowledge_postings_pkey" PRIMARY KEY ("segment_id","term")
);

-- Postings are packed already, so compressing them would only cost time.
ALTER TABLE "knowledge_postings" ALTER COLUMN "packed" SET STORAGE EXTERNAL;

CREATE TABLE "verified_answer" (
    "id" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "question" TEXT NOT NULL,
    "answer" TEXT NOT NULL,
    "by_id" TEXT NOT NULL,
    "by_name" TEXT NOT NULL,
    "asked_by" TEXT,
    "session_id" TEXT,
    "verified_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "key" TEXT NOT NULL,
    "terms" TEXT[],
    "question_terms" TEXT[],

    CONSTRAINT "verified_answer_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "knowledge_segment_source_id_idx" ON "knowledge_segment"("source_id");
CREATE INDEX "knowledge_document_segment_id_idx" ON "knowledge_document"("segment_id");
CREATE INDEX "knowledge_passage_key_idx" ON "knowledge_passage"("key");
CREATE INDEX "verified_answer_agent_idx" ON "verified_answer"("agent");
CREATE INDEX "verified_answer_terms_idx" ON "verified_answer" USING GIN ("terms");
