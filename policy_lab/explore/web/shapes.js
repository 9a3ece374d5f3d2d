// Paints a film's shapes (see oracle/film.py) on a canvas.

export function paint(pen, shapes, x = 0, y = 0, angle = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate((angle * Math.PI) / 180);
  pen.lineCap = "round";
  pen.lineJoin = "round";
  for (const [colour, points, width] of shapes) {
    pen.fillStyle = colour;
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.beginPath();
    if (points.length === 1) pen.arc(...points[0], width / 2, 0, 2 * Math.PI);
    else for (const point of points) pen.lineTo(...point);
    if (width && points.length > 1) pen.stroke();
    else pen.fill();
  }
  pen.restore();
}
