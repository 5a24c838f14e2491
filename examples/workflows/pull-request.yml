name: Mutants in changed lines
on: pull_request

permissions:
  contents: read
  actions: read # Uploading SARIF needs this in a private repository.
  security-events: write

jobs:
  mutest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # `since` needs the merge base.
      - uses: OWNER/mutest@main # Placeholder: put the owner of mutest's repository here.
        with:
          files: src/**/*.rs
          since: origin/${{ github.base_ref }}
          reverts: false # With true, each hunk is also undone, and some test must notice.
          deny-untried: false # With true, changed logic that had no mutant fails the job.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('target/mutest/report/report.sarif') != '' }}
        with:
          sarif_file: target/mutest/report/report.sarif
