-- CreateTable
CREATE TABLE "tie" (
    "platform" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "user_name" TEXT NOT NULL,
    "issuer" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "used_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "tie_pkey" PRIMARY KEY ("platform","user_id")
);

-- CreateIndex
CREATE UNIQUE INDEX "tie_issuer_subject_key" ON "tie"("issuer", "subject");
