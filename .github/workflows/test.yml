name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # Debian 12 has PoCL 3.1 and a Chromium that is no snap. The snapshots need this version of Rust.
    container:
      image: rust:1.95-bookworm
      # Chromium and Open MPI leave children to reap, and use more shared memory than a container's 64 MB.
      options: --init --shm-size 2g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup component add clippy rustfmt
      - run: scripts/test
