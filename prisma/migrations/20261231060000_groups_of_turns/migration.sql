-- AlterTable
ALTER TABLE "turn" ADD COLUMN     "was_in" TEXT;
