# Copy this to .github/workflows/gate.yml, and keep a clone of occamkit in .github/actions/occamkit.
# It fails a pull request unless the changed classifier is shown to be about as good, or better.
name: Evaluation gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # This is the pull request merged into its base branch, with the parents of that merge.
      - uses: actions/checkout@v7
        with:
          path: new
          fetch-depth: 2
          submodules: true
          persist-credentials: false
      # The first parent differs from the merge by this pull request, and by nothing else.
      - name: Find the base
        id: base
        run: |
          commit=$(git -C new rev-parse --verify HEAD^1)
          echo "commit=$commit" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@v7
        with:
          path: old
          ref: ${{ steps.base.outputs.commit }}
          submodules: true
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      # Each side has its own environment. In a shared one, both could import the same code.
      - name: Evaluate the base and the change
        run: |
          for side in old new; do
            (
              cd "$side"
              python -m venv "$RUNNER_TEMP/$side-venv"
              export PATH="$RUNNER_TEMP/$side-venv/bin:$PATH"
              python -m pip install -r requirements.txt
              python evaluate.py > "$RUNNER_TEMP/$side.csv"
            )
          done
      - name: Compare
        id: gate
        uses: ./new/.github/actions/occamkit
        with:
          old: ${{ runner.temp }}/old.csv
          new: ${{ runner.temp }}/new.csv
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.gate.outputs.changes }}
        with:
          name: changed-rows
          path: ${{ steps.gate.outputs.changes }}
