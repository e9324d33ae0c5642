# Untested: this image has never been built. Its context is the repository's root.
FROM node:22-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack --ignore-scripts --pack-destination /tmp

FROM node:22-slim
RUN --mount=from=build,source=/tmp,target=/packed npm install --global --ignore-scripts /packed/reasoningbank-*.tgz
USER node
EXPOSE 7411
ENTRYPOINT ["reasoningbank"]
CMD ["serve", "--host", "0.0.0.0"]
