# A tag such as v0.1.0 publishes everything. A run by hand builds it all and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: cargo xtask test
      - run: cargo xtask package
      - run: cargo publish --workspace --locked --dry-run
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/release-files/*
          if-no-files-found: error

  binaries:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup target add "$TARGET"
      - run: cargo xtask package "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/release-files/*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [packages, binaries]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
    strategy:
      # One job for each place, so that a failed one can be run again alone.
      fail-fast: false
      matrix:
        to: [github, npm, crates]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: target/release-files
          merge-multiple: true
      - if: matrix.to == 'github'
        working-directory: target/release-files
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
      - if: matrix.to == 'npm'
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          npm publish ./target/release-files/*.tgz
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - if: matrix.to == 'crates'
        run: cargo publish --workspace --locked
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
