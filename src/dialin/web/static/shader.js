// A fragment shader as a preview. Runs inside the preview's sandbox; each parameter sets the uniform of its name.

const BUILT_IN = /^(?:u_?|i)?(time|resolution|mouse)$/i;

/** As WebGL takes it: with a precision, no initial values for uniforms, and a main() for Shadertoy's mainImage(). */
function forWebGL(text) {
  let body = text.replace(/^[ \t]*#version.*/m, "").replace(/\buniform\b[^;\n]*;/g, (line) => line.replace(/=(\([^)]*\)|[^,;(])*/g, ""));
  const isToy = /\bmainImage\s*\(/.test(body) && !/\bvoid\s+main\s*\(/.test(body);
  const isModern = isToy || /^[ \t]*#version\s+[34]/m.test(text);
  let head = `${isModern ? "#version 300 es\n" : ""}precision highp float;\n`;
  if (isToy) {
    for (const [type, name] of [["float", "iTime"], ["vec3", "iResolution"], ["vec4", "iMouse"]]) {
      if (!new RegExp(`uniform\\s+\\w+\\s+${name}\\b`).test(body)) head += `uniform ${type} ${name};\n`;
    }
    body += "\nout vec4 dialin_colour;\nvoid main() { mainImage(dialin_colour, gl_FragCoord.xy); dialin_colour.a = 1.0; }";
  }
  // The fragment shader's one input, if it has one, runs from 0 to 1 across the picture.
  const place = body.match(/^[ \t]*(?:varying|in)\s+(?:\w+p\s+)?vec2\s+(\w+)\s*;/m)?.[1] ?? "dialin_place";
  const vertex = `${head.split("precision")[0]}${isModern ? "in" : "attribute"} vec2 dialin_corner; ${isModern ? "out" : "varying"} vec2 ${place};
    void main() { ${place} = dialin_corner * 0.5 + 0.5; gl_Position = vec4(dialin_corner, 0.0, 1.0); }`;
  return [vertex, `${head}#line 1\n${body}`];
}

function compile(gl, sources) {
  const program = gl.createProgram();
  [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, index) => {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, sources[index]);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw `The shader does not compile. ${gl.getShaderInfoLog(shader)}`;
    gl.attachShader(program, shader);
  });
  gl.bindAttribLocation(program, 0, "dialin_corner");
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw `The shader does not link. ${gl.getProgramInfoLog(program)}`;
  gl.useProgram(program);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([-1, -1, 3, -1, -1, 3]), gl.STATIC_DRAW);
  gl.enableVertexAttribArray(0);
  gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
  return Array.from({ length: gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) }, (_, index) => {
    const { name, type } = gl.getActiveUniform(program, index);
    const size = { [gl.FLOAT]: 1, [gl.FLOAT_VEC2]: 2, [gl.FLOAT_VEC3]: 3, [gl.FLOAT_VEC4]: 4 }[type];
    const place = gl.getUniformLocation(program, name), isWhole = type === gl.INT || type === gl.BOOL;
    const set = (values) => (size ? gl[`uniform${size}fv`](place, [...values, 1, 1, 1].slice(0, size)) : isWhole && gl.uniform1i(place, values[0]));
    return { name, set, builtIn: name.match(BUILT_IN)?.[1].toLowerCase() };
  });
}

/** A number, a list, a colour from NAME-hue and the like, or a vector from NAME-x and the like. */
function valuesFor(name, params) {
  if (name in params) return [params[name]].flat().map(Number);
  if (`${name}-hue` in params) {
    const [hue, saturation, lightness] = ["hue", "saturation", "lightness"].map((part) => params[`${name}-${part}`]);
    const reach = (saturation / 100) * Math.min(lightness / 100, 1 - lightness / 100);
    return [0, 8, 4].map((shift) => (((shift + hue / 30) % 12) + 12) % 12).map((k) => lightness / 100 - reach * Math.max(-1, Math.min(k - 3, 9 - k, 1)));
  }
  return `${name}-x` in params ? [..."xyzw"].map((axis) => params[`${name}-${axis}`] ?? 0) : null;
}

/** The shader at that address, as a module that draws. One context serves every drawing, as browsers allow few. */
export async function shaderAt(url) {
  const response = await fetch(url);
  if (!response.ok) throw "The shader cannot be loaded.";
  const canvas = document.createElement("canvas"), gl = canvas.getContext("webgl2", { antialias: false, alpha: false });
  if (!gl) throw "This browser cannot draw shaders: WebGL 2 is off.";
  const uniforms = compile(gl, forWebGL(await response.text()));
  const moves = uniforms.some((each) => each.builtIn === "time");
  canvas.style.cssText = "width: 100%; height: 100%";

  function paint() {
    const [width, height] = [innerWidth, innerHeight].map((side) => Math.max(Math.round(side * Math.min(devicePixelRatio, 2)), 1));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    // By the clock, so that options side by side are at the same moment.
    const builtIn = { time: [(Date.now() % 600_000) / 1000], resolution: [width, height], mouse: [width / 2, height / 2, 0, 0] };
    for (const each of uniforms) if (each.builtIn) each.set(builtIn[each.builtIn]);
    gl.viewport(0, 0, width, height);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
  addEventListener("resize", paint);

  return {
    default(params, element) {
      element.append(canvas);
      for (const { name, set } of uniforms) if (valuesFor(name, params)) set(valuesFor(name, params));
      let frame;
      (function next() {
        paint();
        if (moves) frame = requestAnimationFrame(next);
      })();
      return () => cancelAnimationFrame(frame);
    },
  };
}
