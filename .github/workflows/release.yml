# A tag such as v0.2.0 publishes everything. A run by hand builds it all and publishes nothing.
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
  test:
    strategy:
      matrix:
        tier: [run, extended]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/${{ matrix.tier }}
        shell: bash -el {0}

  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Name this repository, as npm's trusted publishing requires
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - name: List the native packages, which exist only once this workflow has published them
        # The install comes first, as `npm ci` refuses a dependency that the lock file lacks.
        run: |
          npm ci --ignore-scripts
          version=$(node -p 'require("./package.json").version')
          for system in linux-x64 linux-arm64 darwin-arm64 darwin-x64 win32-x64; do
            npm pkg set "optionalDependencies.agent-board-$system=$version"
          done
      - run: for part in tarball component vsix; do cargo xtask package "$part"; done
      - run: cargo publish --workspace --locked --dry-run --allow-dirty
      - uses: actions/upload-artifact@v7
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
      - uses: actions/checkout@v7
      # Each program holds the preview's page, which Node builds.
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - name: Name this repository, as npm's trusted publishing requires
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: cargo xtask package "$TARGET"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/release-files/*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, packages, binaries]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      # Each registry trusts this workflow by its identity, so no token is stored.
      id-token: write
    strategy:
      # One job for each place, so that a failed one can be run again alone.
      fail-fast: false
      matrix:
        to: [github, npm, crates, pypi]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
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
        uses: actions/setup-node@v7
        with:
          # Trusted publishing needs npm 11.5.1 or later.
          node-version: 24
          package-manager-cache: false
      - if: matrix.to == 'npm'
        working-directory: target/release-files
        # The native packages go first, so that no install of the main one misses them. A repeat skips what is out.
        run: |
          version=${GITHUB_REF_NAME#v}
          for file in agent-board-[a-z]*.tgz "agent-board-$version.tgz"; do
            if [ -z "$(npm view "${file%-"$version".tgz}@$version" version 2>/dev/null)" ]; then npm publish "./$file"; fi
          done
      - if: matrix.to == 'crates'
        id: crates
        uses: rust-lang/crates-io-auth-action@v1
      - if: matrix.to == 'crates'
        run: |
          sed -i "/^\[package\]$/a repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" crates/*/Cargo.toml
          cargo publish --workspace --locked --allow-dirty
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
      - if: matrix.to == 'pypi'
        run: mkdir wheels && cp target/release-files/*.whl wheels
      - if: matrix.to == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
