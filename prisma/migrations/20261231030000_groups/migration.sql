-- CreateTable
CREATE TABLE "known_person" (
    "platform" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,
    "asked_at" TIMESTAMPTZ(3) NOT NULL,
    "asked_about" TEXT[],

    CONSTRAINT "known_person_pkey" PRIMARY KEY ("platform","user_id")
);

-- CreateTable
CREATE TABLE "membership" (
    "platform" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "group_id" TEXT NOT NULL,
    "is_member" BOOLEAN NOT NULL,
    "checked_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "membership_pkey" PRIMARY KEY ("platform","user_id","group_id")
);

-- AddForeignKey
ALTER TABLE "membership" ADD CONSTRAINT "membership_platform_user_id_fkey" FOREIGN KEY ("platform", "user_id") REFERENCES "known_person"("platform", "user_id") ON DELETE CASCADE ON UPDATE CASCADE;
