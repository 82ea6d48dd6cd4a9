import { signal } from "@preact/signals";
import type { FunctionComponent } from "preact";
import { useEffect } from "preact/hooks";

/** A view whose code is fetched when it is first shown. */
export function lazy(load: () => Promise<FunctionComponent>): FunctionComponent {
  const loaded = signal<FunctionComponent | "failed" | null>(null);
  return function Lazy() {
    useEffect(() => {
      load().then(
        (view) => (loaded.value = view),
        () => (loaded.value = "failed"),
      );
    }, []);
    const View = loaded.value;
    if (View === "failed")
      return <p class="plain-answer">This view did not load. Reload the page.</p>;
    return View && <View />;
  };
}
