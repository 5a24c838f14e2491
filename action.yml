name: mutest
description: Mutation testing for Rust, with annotations, a job summary and SARIF
branding:
  icon: crosshair
  color: orange

inputs:
  since:
    description: Only lines changed since the merge base with this ref. Check out with fetch-depth 0.
  reverts:
    description: With `since`, also undo each hunk of the diff and run the tests. A refactoring survives this by design.
    default: "false"
  deny-untried:
    description: Fail if a changed line holds logic and had no mutant to try.
    default: "false"
  shard:
    description: Only share K of N, as K/N with K from 0. Undetected mutants then fail the merge, not the shard.
  min-score:
    description: Succeed when the score is at least this percentage.
  files:
    description: Globs of the files to mutate, one a line, relative to the workspace root.
  merge:
    description: Join the reports in these folders instead of running. One folder or glob a line.
  output:
    description: The folder of the reports, relative to the working directory.
    default: target/mutest/report
  working-directory:
    description: Where to run cargo mutest.
    default: .
  args:
    description: More arguments for cargo mutest, split at white space. Quotes have no meaning.

runs:
  using: composite
  steps:
    # hashFiles sees only the workspace, and a ref such as `main` moves.
    - name: Identify this version of mutest
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock cargo-mutest mutest-macros mutest-protocol mutest-runtime -type f |
          LC_ALL=C sort | while IFS= read -r file; do echo "$file"; cat "$file"; done |
          git hash-object --stdin)
        echo "key=mutest-$RUNNER_OS-${ImageOS:-}-$RUNNER_ARCH-$digest" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/mutest/bin" >> "$GITHUB_PATH"

    # Only a release has binaries. Where there is none for this ref or this runner, the next steps compile one.
    - name: Download cargo-mutest
      id: download
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/.github/download.sh"

    # Restored and saved apart, since actions/cache saves nothing when survivors fail the job.
    - name: Restore cargo-mutest
      id: cache
      if: steps.download.outputs.done != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mutest
        key: ${{ steps.version.outputs.key }}

    # The job's toolchain may be too old to build mutest, so one is installed apart from it. A job without
    # rustup builds with its own. In the action's folder, the project's cargo settings do not apply.
    - name: Install cargo-mutest
      if: steps.download.outputs.done != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if command -v rustup > /dev/null; then
          version=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' cargo-mutest/Cargo.toml)
          export RUSTUP_HOME=$RUNNER_TEMP/mutest-rustup RUSTUP_TOOLCHAIN=$version
          rustup toolchain install "$version" --profile minimal --no-self-update
          cargo=$(rustup which cargo)
          # On Windows, rustup prints a path whose colon would split PATH.
          PATH=$(cd "$(dirname "$cargo")" && pwd):$PATH
        fi
        # These are meant for the job's own toolchain and project.
        unset RUSTC RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_RUSTFLAGS CARGO_BUILD_TARGET CARGO_TARGET_DIR
        cargo install --locked --path cargo-mutest --root "$RUNNER_TEMP/mutest"

    - name: Save cargo-mutest
      if: steps.download.outputs.done != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/mutest
        key: ${{ steps.version.outputs.key }}

    - name: Run cargo mutest
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_REVERTS: ${{ inputs.reverts }}
        INPUT_DENY_UNTRIED: ${{ inputs.deny-untried }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MIN_SCORE: ${{ inputs.min-score }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        args=()
        if [[ $INPUT_MERGE ]]; then
          IFS=$'\n'
          # shellcheck disable=SC2206 # Each line is a glob to expand.
          args+=(merge $INPUT_MERGE)
          unset IFS
        fi
        if [[ $INPUT_SINCE ]]; then args+=("--since=$INPUT_SINCE"); fi
        if [[ $INPUT_REVERTS == true ]]; then args+=(--reverts); fi
        if [[ $INPUT_DENY_UNTRIED == true ]]; then args+=(--deny-untried); fi
        if [[ $INPUT_SHARD ]]; then args+=("--shard=$INPUT_SHARD"); fi
        if [[ $INPUT_MIN_SCORE ]]; then args+=("--min-score=$INPUT_MIN_SCORE"); fi
        if [[ $INPUT_OUTPUT ]]; then args+=("--output=$INPUT_OUTPUT"); fi
        while read -r glob; do
          if [[ $glob ]]; then args+=("--file=$glob"); fi
        done <<< "$INPUT_FILES"
        read -ra more <<< "${INPUT_ARGS//$'\n'/ }"

        code=0
        cargo mutest "${args[@]}" "${more[@]}" || code=$?
        # A shard sees only a part of the score, so the merge decides.
        if [[ $INPUT_SHARD && $code == 2 ]]; then code=0; fi
        exit "$code"
