# Copy this to .github/workflows/gemmbench.yml, and set Settings > Pages > Source to GitHub Actions.
# The history is an asset of a draft release, since caches and artifacts expire.
name: gemmbench

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Accept the regressions that match this expression, and run nothing
        required: false

concurrency: gemmbench-history

env:
  ARGUMENTS: --backend aie,cpu --catalog gemma
  GH_REPO: ${{ github.repository }}

jobs:
  night:
    # The machine with your device, on which gemmbench and GitHub's `gh` are installed.
    runs-on: [self-hosted]
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Fetch the history
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          releases=$(gh release list --limit 1000 --json tagName --jq '.[].tagName')
          if ! grep -qx gemmbench-history <<<"$releases"; then
            gh release create gemmbench-history --draft --notes "The history of gemmbench."
          fi
          newest=$(gh release view gemmbench-history --json assets \
            --jq '[.assets[] | select(.state == "uploaded").name] | max // empty')
          if [[ -n $newest ]]; then
            gh release download gemmbench-history --pattern "$newest" --output history.db --clobber
          fi

      - name: Run
        id: run
        env:
          ACCEPT: ${{ inputs.accept }}
        run: |
          if [[ -n $ACCEPT ]]; then
            gemmbench history accept history.db --filter "$ACCEPT" --reason "by $GITHUB_ACTOR"
            exit
          fi
          # A case that fails is no reason to lose the night, so the last step reports that.
          status=0
          # shellcheck disable=SC2086
          gemmbench $ARGUMENTS --history history.db --label job=nightly \
            --label "commit=$GITHUB_SHA" --output tracker.md || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          ((status <= 1))

      - name: Keep the history
        env:
          GH_TOKEN: ${{ github.token }}
        # Under a new name, so that a failed upload leaves the last one whole. Three are kept.
        run: |
          name=history-$(date -u +%Y%m%dT%H%M%S).db
          cp history.db "$name"
          gh release upload gemmbench-history "$name"
          gh release view gemmbench-history --json assets --jq '[.assets[].name] | sort | .[:-3][]' |
            xargs --no-run-if-empty -n 1 gh release delete-asset --yes gemmbench-history

      - name: Write the page
        run: |
          mkdir -p site
          gemmbench dashboard history.db --output site/index.html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: publish
        uses: actions/deploy-pages@v4

      - name: Check for regressions
        env:
          STATUS: ${{ steps.run.outputs.status }}
        run: |
          gemmbench history check history.db >>"$GITHUB_STEP_SUMMARY"
          exit "${STATUS:-0}"
