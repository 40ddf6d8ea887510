# Copy this to .github/workflows/gate.yml. It fails a pull request unless the changed
# classifier is shown to be at most two points worse than the one on the base branch.
name: Evaluation gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install your requirements, with occamkit among them
        run: pip install -r requirements.txt
      - name: Evaluate the change
        run: python evaluate.py > "$RUNNER_TEMP/new.csv"
      - name: Evaluate the base branch
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" "$BASE"
          cd "$RUNNER_TEMP/base"
          python evaluate.py > "$RUNNER_TEMP/old.csv"
      - name: Compare
        run: |
          cd "$RUNNER_TEMP"
          occamkit compare old.csv new.csv --margin 0.02 --markdown summary.md --changes changes.csv
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: changed-rows
          path: ${{ runner.temp }}/changes.csv
