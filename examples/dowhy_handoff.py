"""Discover a DAG, estimate an effect on it with DoWhy, and let DoWhy try to refute the graph with the kernel tests.

Needs `pip install dowhy`.
"""

import numpy as np
import pandas as pd
from dowhy import CausalModel, gcm
from dowhy.gcm.falsify import falsify_graph

import causallearn_kernels as ck

TRUE_EFFECT = -2.0


def simulate(seed, rows=3000):
    rng = np.random.default_rng(seed)
    age, distance, salt, *noise = rng.normal(size=(6, rows))
    exercise = -0.8 * age - np.tanh(2 * distance) + 0.7 * noise[0]
    pressure = TRUE_EFFECT * exercise + 3 * age + 2 * salt**2 + noise[1]
    headaches = np.logaddexp(0, pressure / 2) + noise[2]
    return pd.DataFrame(
        {
            "age": age,
            "distance": distance,
            "salt": salt,
            "exercise": exercise,
            "pressure": pressure,
            "headaches": headaches,
        }
    )


def independence(x, y):
    return ck.hsic(x, y).pvalue


def conditional_independence(x, y, z):
    return ck.hscic(x, y, z).pvalue


if __name__ == "__main__":
    data = simulate(seed=0)
    found = ck.pc(data, alpha=0.01)
    print(found)
    dag = found.to_dag()  # An error if any edge lacks a direction, so that none is guessed.

    model = CausalModel(data, treatment="exercise", outcome="pressure", graph=dag)
    estimand = model.identify_effect()
    estimate = model.estimate_effect(estimand, method_name="backdoor.linear_regression", effect_modifiers=[])
    print(f"\nEffect of exercise on pressure, adjusted for {estimand.get_backdoor_variables()}: {estimate.value:.2f}")
    print(f"True effect: {TRUE_EFFECT:.2f}. Unadjusted slope: {np.polyfit(data.exercise, data.pressure, 1)[0]:.2f}")

    # A graph is no longer a fresh hypothesis for the rows that suggested it, so it is tested on others.
    gcm.config.disable_progress_bars()
    print(
        falsify_graph(
            dag,
            simulate(seed=1),
            independence_test=independence,
            conditional_independence_test=conditional_independence,
        )
    )
