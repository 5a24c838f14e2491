name: All mutants
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/mutest@main # Placeholder: put the owner of mutest's repository here.
        with:
          files: src/**/*.rs
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: target/mutest/report

  # Undetected mutants fail no shard: this job judges the whole score.
  merge:
    needs: shard
    if: ${{ !cancelled() }} # A skipped job would count as passed; `merge` refuses a missing shard.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: target/shards
      - uses: OWNER/mutest@main # Placeholder, as above.
        with:
          merge: target/shards/*
          min-score: 80
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mutest-report
          path: target/mutest/report
