name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, name: linux-x64, program: moonhand }
          - { os: macos-latest, name: macos-arm64, program: moonhand }
          - { os: windows-latest, name: windows-x64, program: moonhand.exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal --no-self-update
      - run: cargo +1.100 build --locked --release
      - name: Open a page with it
        run: target/release/${{ matrix.program }} doctor --install-browser --model none
      - run: tar -czf moonhand-${{ matrix.name }}.tar.gz LICENSE -C target/release ${{ matrix.program }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: moonhand-${{ matrix.name }}.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          sha256sum moonhand-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes moonhand-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
