"""A closed loop: the sentence that gaze marks as the most relevant picks the next page.

    relgaze init my-study
    python examples/closed_loop.py my-study P01 --tracker mouse

Enter ends each page. The texts are model-written. See docs/guides/kit.md.
"""

import argparse

from psychopy import visual

from relgaze import kit
from relgaze.workflows.config import load_config

N_PAGES = 3
# Each sentence of a page, and the page that it leads to.
PAGES = {
    "start": {
        "Honeybees tell each other where flowers are by dancing on the comb.": "bees",
        "A volcano erupts when gas drives molten rock up through the crust.": "volcanoes",
        "Sailors once found their latitude from the height of the stars.": "navigation",
        "Bread rises because yeast turns sugar into carbon dioxide.": "bread",
    },
    "bees": {
        "A forager steers by the sun, and allows for its course through the day.": "navigation",
        "The colony stores pollen, which ferments into what is called bee bread.": "bread",
        "Some wild bees dig their nests in the loose ash beside a crater.": "volcanoes",
    },
    "volcanoes": {
        "Weathered ash makes a rich soil, in which wheat grows well.": "bread",
        "The glow of Stromboli guided ships at night for centuries.": "navigation",
        "Flowers and their pollinators slowly return to a cooled lava field.": "bees",
    },
    "navigation": {
        "Iron-rich lava can pull a compass needle away from north.": "volcanoes",
        "On long voyages, crews lived on a hard biscuit of flour and water.": "bread",
        "Insects find their way home by the pattern of polarised light.": "bees",
    },
    "bread": {
        "A spoonful of honey feeds the yeast and browns the crust.": "bees",
        "In Iceland, rye loaves are baked in the ground beside hot springs.": "volcanoes",
        "Grain ships crossed from Egypt to Rome without a compass.": "navigation",
    },
}


def browse(experiment: kit.Experiment, window: visual.Window) -> None:
    """Show pages, each chosen by the gaze on the one before."""
    footer = visual.TextStim(window, pos=(0, -0.45), height=0.03, color="gray", units="height")
    page, chosen_by, seen = "start", "script", set()
    for number in range(1, N_PAGES + 1):
        seen.add(page)
        text = experiment.lay_out(list(PAGES[page]), item=page, layout="list")
        footer.text = f"Page {number} of {N_PAGES}. Press Enter when you have read enough."
        with experiment.trial(text, variables={"chosen_by": chosen_by}) as trial:
            while True:
                text.draw()
                footer.draw()
                window.flip()
                trial.flipped()
                if "return" in trial.pressed() and not text.turn():
                    break
            window.flip()

        links = list(PAGES[page].values())
        relevance = {
            links[each.sentence - 1]: 1 - each.probabilities["I"]
            for each in trial.final_relevance().sentences
        }
        # A sentence that nobody looked at has no estimate.
        page = max((x for x in links if x not in seen), key=lambda x: relevance.get(x, 0))
        chosen_by = "gaze" if page in relevance else "script"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study")
    parser.add_argument("participant")
    parser.add_argument("--tracker", help="by default the one in config.yaml")
    parser.add_argument("--speed", type=float, default=1, help="for the simulated tracker")
    given = parser.parse_args()

    config = load_config(given.study)
    window = visual.Window(
        size=config.screen.size_px or (1280, 720),
        screen=config.display.monitor,
        fullscr=config.display.full_screen,
        color=config.page.background,
        units="height",
        allowGUI=False,
        checkTiming=False,
    )
    options = {"window": window, "tracker": given.tracker, "speed": given.speed, "live": True}
    with kit.Experiment(given.study, given.participant, "browse", **options) as experiment:
        if not any(experiment.calibrate() for _ in range(3)):
            raise SystemExit("No calibration passed in three tries.")
        browse(experiment, window)
    window.flip()
    window.close()
    print(*(row["item"] for row in experiment.trials), sep=" -> ")


if __name__ == "__main__":
    main()
