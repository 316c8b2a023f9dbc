# Builds the archives and the installer for a tag such as v0.2.0, and drafts a release with them.
name: release
on:
  push:
    tags: ["v*"]

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: "" }
          - { os: ubuntu-22.04-arm, target: "" }
          - { os: macos-14, target: "" }
          - { os: ubuntu-22.04, target: x86_64-pc-windows-gnu }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - if: matrix.target
        run: |
          rustup target add ${{ matrix.target }}
          sudo apt-get update
          sudo apt-get install -y gcc-mingw-w64-x86-64-win32 nsis zip
      - run: scripts/release dist ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.os }}-${{ matrix.target }}", path: dist }

  draft:
    needs: build
    runs-on: ubuntu-22.04
    permissions: { contents: write }
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft ./*
        env: { GH_TOKEN: "${{ github.token }}" }
