import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../parts/Button";
import { bringIntoView } from "../parts/scroll";
import type { Size } from "./graph-layout";

/** The graph is fitted to its frame's width, but no smaller than can be read. */
const FITTED_SCALE = { min: 0.8, max: 1.1 };
const ZOOM = { step: 1.25, min: 0.25, max: 3 };
const CLEARANCE_PX = 24;

interface Props extends Size {
  note: string;
  /** The chosen edge is scrolled into view whenever this changes. */
  chosenKey: string;
  id?: string;
  /** A selector for what to scroll into view, in place of the chosen edge. */
  centre?: string;
  children: ComponentChildren;
}

function clamp(value: number, { min, max }: { min: number; max: number }): number {
  return Math.min(max, Math.max(min, value));
}

/** The graph's frame. It scrolls as any box does, so a wheel or a swipe goes on to the page. */
export function GraphCanvas(props: Props) {
  const { width, height, note, chosenKey, children } = props;
  const { id = "graph", centre = ".edge-label[data-chosen=true]" } = props;
  const frame = useRef<HTMLDivElement>(null);
  const [frameWidth, setFrameWidth] = useState(width);
  const [zoom, setZoom] = useState(1);
  const scale = zoom * clamp(frameWidth / width, FITTED_SCALE);
  const zoomBy = (factor: number) => setZoom(clamp(zoom * factor, ZOOM));

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setFrameWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const label = frame.current?.querySelector(centre);
    if (frame.current && label) {
      bringIntoView(frame.current, label.getBoundingClientRect(), CLEARANCE_PX);
    }
  }, [chosenKey, scale]);

  return (
    <>
      <div ref={frame} class="graph scroller">
        <svg
          id={id}
          role="group"
          aria-label="The facts as a graph"
          viewBox={`0 0 ${width} ${height}`}
          width={Math.floor(width * scale)}
          height={Math.floor(height * scale)}
        >
          <defs>
            {["arrow", "arrow-chosen"].map((id) => (
              <marker
                key={id}
                id={id}
                viewBox="0 0 8 8"
                refX="7"
                refY="4"
                markerWidth="8"
                markerHeight="8"
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <path d="M0 0.5 8 4 0 7.5z" />
              </marker>
            ))}
          </defs>
          {children}
        </svg>
      </div>
      <div class="graph-tools">
        <span class="note">
          {note} {Math.floor(width * scale) > Math.ceil(frameWidth) && "Scroll sideways for more."}
        </span>
        <Button icon="add" label="Zoom in" onClick={() => zoomBy(ZOOM.step)} />
        <Button icon="minus" label="Zoom out" onClick={() => zoomBy(1 / ZOOM.step)} />
        <Button icon="fit" label="Reset the zoom" onClick={() => setZoom(1)} />
      </div>
    </>
  );
}
