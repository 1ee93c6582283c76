CREATE TABLE "found_tools" (
    "server" TEXT NOT NULL,
    "names" TEXT NOT NULL,

    CONSTRAINT "found_tools_pkey" PRIMARY KEY ("server")
);
