import { LOWEST_SCORE } from "../../engine/input";
import { threshold } from "../../state/facts";

export function Threshold() {
  return (
    <label
      class="threshold"
      title="Facts show if the model puts their chance of being right above this"
    >
      <span class="caption">Threshold</span>
      <input
        type="range"
        min={LOWEST_SCORE}
        max={0.99}
        step={0.01}
        value={threshold.value}
        onInput={(event) => (threshold.value = event.currentTarget.valueAsNumber)}
      />
      <span class="number" aria-hidden="true">
        {threshold.value.toFixed(2)}
      </span>
    </label>
  );
}
