# `node scripts/test-install.js image` runs these steps in a folder, and tries the result.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && find dist -name '*.d.ts' -delete
# A cloud's SDK, by the names in docs/models.md: --build-arg SDKS="@anthropic-ai/bedrock-sdk"
ARG SDKS=""
RUN node scripts/runtime-packages.js $SDKS

FROM node:22-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /app/package.json /app/
COPY --from=build /app/runtime/node_modules /app/node_modules
COPY --from=build /app/prisma /app/prisma
COPY --from=build /app/dist /app/dist
COPY --from=build /app/bin /app/bin
COPY --from=build /app/apps/console/assets /app/apps/console/assets
COPY --from=build /app/libs/improve/scenes /app/libs/improve/scenes
RUN ln -s /app/bin/agate.js /usr/local/bin/agate && install -d -o node -g node /data
USER node
WORKDIR /config
ENV AGATE_DATA_DIR=/data
ENTRYPOINT ["agate"]
CMD ["worker"]
