// The applications of benches/apps in plain CUDA: one stream, no graphs. Arguments name the rows; the default is all.
// `scripts/compare gpu --bench apps` builds it with `nvcc -O3 -arch=native`.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

using u8 = unsigned char;
using u32 = unsigned int;
using std::vector;

struct Row {
    double ms, checksum;
};

static void check_at(cudaError_t status, int line) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status) + (" at line " + std::to_string(line)));
}
#define CHECK(call) check_at((call), __LINE__)

// An array on the device.
template <class T> struct Array {
    T *p = nullptr;
    size_t n;
    explicit Array(size_t count) : n(count) { CHECK(cudaMalloc((void **)&p, n * sizeof(T))); }
    explicit Array(const vector<T> &host) : Array(host.size()) {
        CHECK(cudaMemcpy(p, host.data(), n * sizeof(T), cudaMemcpyHostToDevice));
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(p); }
    void zero() { CHECK(cudaMemsetAsync(p, 0, n * sizeof(T))); }
    void copy_from(const Array &source) { CHECK(cudaMemcpyAsync(p, source.p, n * sizeof(T), cudaMemcpyDeviceToDevice)); }
    template <class U = T> vector<U> download() const {
        vector<U> host(n * sizeof(T) / sizeof(U));
        CHECK(cudaMemcpy(host.data(), p, n * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }
};

// One number on the device, which the host reads through pinned memory.
template <class T> struct Cell : Array<T> {
    T *pinned = nullptr;
    Cell() : Array<T>(size_t(1)) { CHECK(cudaMallocHost((void **)&pinned, sizeof(T))); }
    ~Cell() { cudaFreeHost(pinned); }
    T read() {
        CHECK(cudaMemcpy(pinned, this->p, sizeof(T), cudaMemcpyDeviceToHost));
        return *pinned;
    }
};

template <class F> static double median_ms(F run) {
    double times[6];
    CHECK(cudaDeviceSynchronize());
    for (double &ms : times) {
        auto start = std::chrono::steady_clock::now();
        run();
        CHECK(cudaDeviceSynchronize());
        ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
        CHECK(cudaGetLastError());
    }
    std::sort(times + 1, times + 6);
    return times[3];
}

constexpr int BLOCK = 256;
static unsigned blocks(size_t n) { return unsigned((n + BLOCK - 1) / BLOCK); }
static dim3 tiles(int rows, int cols) { return dim3((cols + 31) / 32, (rows + 7) / 8); }
static const dim3 TILE(32, 8);

__device__ inline int id_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int id_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

struct Sum {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
};
struct Greatest {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Every thread gets the result. Two calls in a kernel need two `scratch` arrays.
template <int WARPS, class T, class Op> __device__ T block_reduce(T value, Op op, T *scratch) {
    for (int offset = 16; offset > 0; offset /= 2) value = op(value, __shfl_xor_sync(0xffffffffu, value, offset));
    if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;
    __syncthreads();
    value = scratch[0];
    for (int warp = 1; warp < WARPS; warp++) value = op(value, scratch[warp]);
    return value;
}

__host__ __device__ inline u32 hash32(u32 x) {
    x = (x ^ (x >> 16)) * 0x045d9f3bu;
    x = (x ^ (x >> 16)) * 0x045d9f3bu;
    return x ^ (x >> 16);
}
static size_t draw(u32 stream, size_t i) { return hash32(u32(i) + stream * 0x9e3779b9u); }
static float unit(u32 stream, size_t i) { return float(draw(stream, i) >> 8) / 16777216.0f; }

template <class T, class F> static vector<T> generate(size_t n, F element) {
    vector<T> values(n);
    for (size_t i = 0; i < n; i++) values[i] = T(element(i));
    return values;
}

template <class T> static double checksum(const vector<T> &values) {
    double sums[8] = {}, squares = 0;
    for (size_t i = 0; i < values.size(); i++) {
        int h = int(draw(99, i) & 15);
        sums[h & 7] += double(values[i]) * ((h & 8) / 4.0 - 1.0);
    }
    for (double sum : sums) squares += sum * sum;
    return std::sqrt(squares);
}

static vector<u32> skewed_offsets(size_t n, size_t shortest) {
    vector<u32> offsets(n + 1, 0);
    for (size_t row = 0; row < n; row++) {
        size_t kind = draw(1, row) % 100, scale = kind == 0 ? 32 : kind < 10 ? 4 : 1;
        offsets[row + 1] = offsets[row] + u32(2 + draw(2, row) % (shortest * scale));
    }
    return offsets;
}

// spmv

__global__ void spmv_rows(int n, const u32 *__restrict__ offsets, const u32 *__restrict__ columns,
                          const float *__restrict__ values, const float *__restrict__ x, float *__restrict__ y) {
    int row = id_x();
    if (row >= n) return;
    float sum = 0;
    for (u32 k = offsets[row], end = offsets[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

static Row spmv() {
    const size_t n = 2000000;
    const int repeats = 20;
    vector<u32> starts = skewed_offsets(n, 16), targets(starts[n]);
    for (size_t row = 0; row < n; row++)
        for (size_t k = starts[row]; k < starts[row + 1]; k++) {
            size_t h = draw(3, k);
            targets[k] = u32((h & 3) == 0 ? (h >> 2) % n : (row + n - 512 + (h >> 2) % 1024) % n);
        }
    Array<u32> offsets(starts), columns(targets);
    Array<float> values(generate<float>(targets.size(), [](size_t k) { return unit(4, k) - 0.5f; }));
    Array<float> x(generate<float>(n, [](size_t i) { return unit(5, i); })), y(n);
    double ms = median_ms([&] {
        for (int r = 0; r < repeats; r++) spmv_rows<<<blocks(n), BLOCK>>>(int(n), offsets.p, columns.p, values.p, x.p, y.p);
    });
    return {ms, checksum(y.download())};
}

// cg

__global__ void cg_matvec(int side, const double *__restrict__ p, double *__restrict__ q) {
    int row = id_y(), col = id_x(), i = row * side + col;
    if (row >= side || col >= side) return;
    double sum = 4.0 * p[i];
    if (row > 0) sum -= p[i - side];
    if (col > 0) sum -= p[i - 1];
    if (col + 1 < side) sum -= p[i + 1];
    if (row + 1 < side) sum -= p[i + side];
    q[i] = sum;
}

__global__ void cg_dot(int n, const double *x, const double *y, double *result) {
    __shared__ double scratch[BLOCK / 32];
    double sum = 0;
    for (int i = id_x(); i < n; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
    sum = block_reduce<BLOCK / 32>(sum, Sum(), scratch);
    if (threadIdx.x == 0) atomicAdd(result, sum);
}

__global__ void cg_axpy(int n, double a, const double *__restrict__ x, double *__restrict__ y) {
    int i = id_x();
    if (i < n) y[i] += a * x[i];
}

__global__ void cg_direction(int n, double beta, const double *__restrict__ r, double *__restrict__ p) {
    int i = id_x();
    if (i < n) p[i] = r[i] + beta * p[i];
}

static Row cg() {
    const int side = 512, n = side * side;
    Array<double> b(generate<double>(n, [](size_t i) { return unit(6, i) - 0.5; }));
    Array<double> x(b.n), r(b.n), p(b.n), q(b.n);
    Cell<double> total;
    auto dot = [&](const double *u, const double *v) {
        total.zero();
        cg_dot<<<std::min(blocks(n), 256u), BLOCK>>>(n, u, v, total.p);
        return total.read();
    };
    double ms = median_ms([&] {
        x.zero();
        r.copy_from(b);
        p.copy_from(b);
        double rr = dot(r.p, r.p);
        for (int iteration = 0; iteration < 200; iteration++) {
            cg_matvec<<<tiles(side, side), TILE>>>(side, p.p, q.p);
            double alpha = rr / dot(p.p, q.p);
            cg_axpy<<<blocks(n), BLOCK>>>(n, alpha, p.p, x.p);
            cg_axpy<<<blocks(n), BLOCK>>>(n, -alpha, q.p, r.p);
            double next = dot(r.p, r.p);
            cg_direction<<<blocks(n), BLOCK>>>(n, next / rr, r.p, p.p);
            rr = next;
        }
    });
    return {ms, checksum(x.download())};
}

// lbm. The tables are local, so that the unrolled loops fold them.

__host__ __device__ inline int cx(int q) {
    constexpr int table[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
    return table[q];
}
__host__ __device__ inline int cy(int q) {
    constexpr int table[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    return table[q];
}
__host__ __device__ inline float weight(int q) { return q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36; }

__host__ __device__ inline float equilibrium(int q, float density, float ux, float uy) {
    float cu = 3.0f * (cx(q) * ux + cy(q) * uy);
    return weight(q) * density * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
}

__global__ void lbm_step(int ny, int nx, float omega, const float *__restrict__ from, float *__restrict__ to) {
    int y = id_y(), x = id_x();
    if (y >= ny || x >= nx) return;
    float f[9], density = 0, ux = 0, uy = 0;
#pragma unroll
    for (int q = 0; q < 9; q++) {
        int sy = (y + ny - cy(q)) % ny, sx = (x + nx - cx(q)) % nx;
        f[q] = from[(q * ny + sy) * nx + sx];
        density += f[q];
        ux += cx(q) * f[q];
        uy += cy(q) * f[q];
    }
    ux /= density;
    uy /= density;
#pragma unroll
    for (int q = 0; q < 9; q++) to[(q * ny + y) * nx + x] = f[q] + omega * (equilibrium(q, density, ux, uy) - f[q]);
}

static Row lbm() {
    const int ny = 2048, nx = 2048, steps = 50;
    const size_t cells = size_t(ny) * nx;
    Array<float> initial(generate<float>(9 * cells, [&](size_t i) {
        size_t cell = i % cells, patch = cell / nx / 16 * nx + cell % nx / 16;
        return equilibrium(int(i / cells), 1.0f, 0.1f * (unit(11, patch) - 0.5f), 0.1f * (unit(12, patch) - 0.5f));
    }));
    Array<float> from(initial.n), to(initial.n);
    double ms = median_ms([&] {
        from.copy_from(initial);
        for (int step = 0; step < steps; step++) {
            lbm_step<<<tiles(ny, nx), TILE>>>(ny, nx, 1.7f, from.p, to.p);
            std::swap(from.p, to.p);
        }
    });
    vector<float> f = from.download();
    for (size_t i = 0; i < f.size(); i++) f[i] -= weight(int(i / cells));
    return {ms, checksum(f)};
}

// softmax

constexpr int GROUP = 128;

__global__ void softmax_rows(int cols, const float *__restrict__ input, float *__restrict__ output) {
    __shared__ float scratch[2][GROUP / 32];
    const float *in = input + size_t(blockIdx.x) * cols;
    float *out = output + size_t(blockIdx.x) * cols;
    float greatest = -INFINITY, sum = 0;
    for (int col = threadIdx.x; col < cols; col += GROUP) greatest = fmaxf(greatest, in[col]);
    greatest = block_reduce<GROUP / 32>(greatest, Greatest(), scratch[0]);
    for (int col = threadIdx.x; col < cols; col += GROUP) sum += expf(in[col] - greatest);
    float scale = 1.0f / block_reduce<GROUP / 32>(sum, Sum(), scratch[1]);
    for (int col = threadIdx.x; col < cols; col += GROUP) out[col] = expf(in[col] - greatest) * scale;
}

static Row softmax() {
    const int rows = 32768, cols = 2000, repeats = 10;
    Array<float> input(generate<float>(size_t(rows) * cols, [](size_t i) { return 8.0f * unit(19, i); }));
    Array<float> output(input.n);
    double ms = median_ms([&] {
        for (int r = 0; r < repeats; r++) softmax_rows<<<rows, GROUP>>>(cols, input.p, output.p);
    });
    return {ms, checksum(output.download())};
}

// nw

constexpr int GAP = 4;

__global__ void nw_diagonal(int count, int first, int diagonal, int pitch, const u8 *__restrict__ a,
                            const u8 *__restrict__ b, const int *__restrict__ similarity, int *score) {
    int t = id_x();
    if (t >= count) return;
    int i = first + t, j = diagonal - i;
    int matched = score[(i - 1) * pitch + j - 1] + similarity[a[i - 1] * 20 + b[j - 1]];
    score[i * pitch + j] = max(max(matched, score[(i - 1) * pitch + j] - GAP), score[i * pitch + j - 1] - GAP);
}

static Row nw() {
    const int n = 2048, pitch = n + 1;
    Array<u8> a(generate<u8>(n, [](size_t i) { return draw(22, i) % 20; }));
    Array<u8> b(generate<u8>(n, [](size_t i) { return draw(23, i) % 20; }));
    Array<int> similarity(generate<int>(400, [](size_t i) { return i / 20 == i % 20 ? 8 : int(draw(24, i) % 7) - 4; }));
    vector<int> borders(size_t(pitch) * pitch, 0);
    for (int i = 0; i <= n; i++) borders[i] = borders[i * pitch] = -GAP * i;
    Array<int> score(borders);
    double ms = median_ms([&] {
        for (int diagonal = 2; diagonal <= 2 * n; diagonal++) {
            int first = std::max(1, diagonal - n), count = std::min(n, diagonal - 1) - first + 1;
            nw_diagonal<<<blocks(count), BLOCK>>>(count, first, diagonal, pitch, a.p, b.p, similarity.p, score.p);
        }
    });
    return {ms, checksum(score.download())};
}

// pipeline

#define ELEMENTWISE(name, value)                                                                             \
    __global__ void name(int n, const float *__restrict__ x, const float *__restrict__ y, float *__restrict__ out) { \
        int i = id_x();                                                                                      \
        if (i < n) out[i] = value;                                                                           \
    }
ELEMENTWISE(array_scale, 2.5f * x[i] + 0.5f)
ELEMENTWISE(array_multiply, x[i] * y[i])
ELEMENTWISE(array_root, sqrtf(x[i]))
ELEMENTWISE(array_subtract, x[i] - y[i])
ELEMENTWISE(array_positive, fmaxf(x[i], 0.0f))
ELEMENTWISE(array_divide, x[i] / y[i])

static Row pipeline() {
    const int n = 1 << 25, repeats = 10;
    Array<float> a(generate<float>(n, [](size_t i) { return unit(25, i); }));
    Array<float> b(generate<float>(n, [](size_t i) { return unit(26, i); }));
    Array<float> scaled(a.n), product(a.n), root(a.n), difference(a.n), positive(a.n), result(a.n);
    double ms = median_ms([&] {
        for (int r = 0; r < repeats; r++) {
            array_scale<<<blocks(n), BLOCK>>>(n, a.p, nullptr, scaled.p);
            array_multiply<<<blocks(n), BLOCK>>>(n, scaled.p, b.p, product.p);
            array_root<<<blocks(n), BLOCK>>>(n, product.p, nullptr, root.p);
            array_subtract<<<blocks(n), BLOCK>>>(n, root.p, a.p, difference.p);
            array_positive<<<blocks(n), BLOCK>>>(n, difference.p, nullptr, positive.p);
            array_divide<<<blocks(n), BLOCK>>>(n, positive.p, scaled.p, result.p);
        }
    });
    return {ms, checksum(result.download())};
}

// paths

struct Sphere {
    float3 centre;
    float radius;
};
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline float3 along(float3 o, float3 d, float t) { return {o.x + d.x * t, o.y + d.y * t, o.z + d.z * t}; }
__device__ inline float3 normalised(float3 a) {
    float scale = 1.0f / sqrtf(dot(a, a));
    return {a.x * scale, a.y * scale, a.z * scale};
}
__device__ inline float next_random(u32 &state) {
    state = hash32(state + 0x9e3779b9u);
    return float(state >> 8) / 16777216.0f;
}

__global__ void paths_trace(int side, int count, const Sphere *__restrict__ spheres, float *__restrict__ image) {
    constexpr int SAMPLES = 4, BOUNCES = 6;
    int y = id_y(), x = id_x();
    if (y >= side || x >= side) return;
    u32 state = y * side + x;
    float light = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        float across = (x + next_random(state)) / side - 0.5f;
        float up = 0.5f - (y + next_random(state)) / side;
        float3 origin{0, 0, 0}, direction = normalised({across, up, 1});
        float weight = 1;
        for (int bounce = 0; bounce < BOUNCES; bounce++) {
            float nearest = INFINITY;
            int hit = 0;
            for (int at = 0; at < count; at++) {
                Sphere sphere = spheres[at];
                float3 to_centre = along(sphere.centre, origin, -1);
                float ahead = dot(to_centre, direction);
                float square = ahead * ahead - dot(to_centre, to_centre) + sphere.radius * sphere.radius;
                if (square > 0) {
                    float distance = ahead - sqrtf(square);
                    if (distance > 1e-2f && distance < nearest) nearest = distance, hit = at;
                }
            }
            if (nearest == INFINITY) {
                light += weight * (0.6f + 0.4f * direction.y);
                break;
            }
            origin = along(origin, direction, nearest);
            float3 normal = normalised(along(origin, spheres[hit].centre, -1));
            float height = 2 * next_random(state) - 1;
            float angle = 6.2831855f * next_random(state);
            float ring = sqrtf(1 - height * height);
            direction = normalised(along(normal, {ring * cosf(angle), ring * sinf(angle), height}, 0.99f));
            weight *= 0.7f;
        }
    }
    image[y * side + x] = light / SAMPLES;
}

static Row paths() {
    const int side = 2048;
    Array<Sphere> spheres(generate<Sphere>(16, [](size_t i) {
        if (i == 0) return Sphere{{0, -101, 5}, 100};
        return Sphere{{8 * unit(30, i) - 4, 2 * unit(31, i) - 0.5f, 4 + 4 * unit(32, i)}, 0.4f + 0.5f * unit(33, i)};
    }));
    Array<float> image(size_t(side) * side);
    double ms = median_ms([&] { paths_trace<<<tiles(side, side), TILE>>>(side, int(spheres.n), spheres.p, image.p); });
    return {ms, checksum(image.download())};
}

// kmeans

constexpr int FEATURES = 8, CENTRES = 32, COLUMNS = FEATURES + 1;

__global__ void kmeans_start(int n, const float *__restrict__ points, float *__restrict__ centres) {
    centres[blockIdx.x * FEATURES + threadIdx.x] = points[threadIdx.x * n + blockIdx.x];
}

__global__ void kmeans_assign(int n, const float *__restrict__ points, const float *__restrict__ centres, float *sums) {
    __shared__ float partial[CENTRES * COLUMNS];
    int point = id_x(), best = 0;
    for (int at = threadIdx.x; at < CENTRES * COLUMNS; at += BLOCK) partial[at] = 0;
    __syncthreads();
    float least = INFINITY;
    for (int c = 0; c < CENTRES; c++) {
        float distance = 0;
        for (int f = 0; f < FEATURES; f++) {
            float difference = points[f * n + point] - centres[c * FEATURES + f];
            distance += difference * difference;
        }
        if (distance < least) least = distance, best = c;
    }
    for (int f = 0; f < FEATURES; f++) atomicAdd(&partial[best * COLUMNS + f], points[f * n + point]);
    atomicAdd(&partial[best * COLUMNS + FEATURES], 1.0f);
    __syncthreads();
    for (int at = threadIdx.x; at < CENTRES * COLUMNS; at += BLOCK) atomicAdd(&sums[at], partial[at]);
}

__global__ void kmeans_update(const float *__restrict__ sums, float *__restrict__ centres) {
    const float *row = sums + blockIdx.x * COLUMNS;
    centres[blockIdx.x * FEATURES + threadIdx.x] = row[threadIdx.x] / fmaxf(row[FEATURES], 1.0f);
}

static Row kmeans() {
    const int n = 1 << 22, iterations = 5;
    Array<float> points(generate<float>(size_t(FEATURES) * n, [&](size_t i) {
        return unit(40, i % n % CENTRES * FEATURES + i / n) + 0.2f * unit(41, i);
    }));
    Array<float> centres(size_t(CENTRES * FEATURES)), sums(size_t(CENTRES * COLUMNS));
    double ms = median_ms([&] {
        kmeans_start<<<CENTRES, FEATURES>>>(n, points.p, centres.p);
        for (int iteration = 0; iteration < iterations; iteration++) {
            sums.zero();
            kmeans_assign<<<blocks(n), BLOCK>>>(n, points.p, centres.p, sums.p);
            kmeans_update<<<CENTRES, FEATURES>>>(sums.p, centres.p);
        }
    });
    return {ms, checksum(centres.download())};
}

// fft

constexpr int STAGES = 9, POINTS = 1 << STAGES;

__global__ void fft_rows(const float2 *__restrict__ input, float2 *__restrict__ output) {
    __shared__ float real[POINTS], imaginary[POINTS];
    size_t first = size_t(blockIdx.x) * POINTS;
    int own = threadIdx.x;
    for (int at = own; at < POINTS; at += POINTS / 2) {
        int reversed = __brev(at) >> (32 - STAGES);
        real[reversed] = input[first + at].x;
        imaginary[reversed] = input[first + at].y;
    }
    for (int stage = 0; stage < STAGES; stage++) {
        __syncthreads();
        int half = 1 << stage, position = own & (half - 1);
        int low = ((own >> stage) << (stage + 1)) + position, high = low + half;
        float angle = -3.14159265f * position / half, sine = sinf(angle), cosine = cosf(angle);
        float re = real[high] * cosine - imaginary[high] * sine, im = real[high] * sine + imaginary[high] * cosine;
        real[high] = real[low] - re;
        imaginary[high] = imaginary[low] - im;
        real[low] += re;
        imaginary[low] += im;
    }
    __syncthreads();
    for (int at = own; at < POINTS; at += POINTS / 2) output[first + at] = {real[at], imaginary[at]};
}

static Row fft() {
    const size_t batch = 1 << 16;
    Array<float2> input(generate<float2>(batch * POINTS, [](size_t i) { return float2{unit(50, i) - 0.5f, unit(51, i) - 0.5f}; }));
    Array<float2> output(input.n);
    double ms = median_ms([&] { fft_rows<<<batch, POINTS / 2>>>(input.p, output.p); });
    return {ms, checksum(output.download<float>())};
}

// md

constexpr int NEIGHBOURS = 124;

__global__ void md_forces(int n, const double *__restrict__ positions, const u32 *__restrict__ neighbours,
                          double *__restrict__ forces) {
    int atom = id_x();
    if (atom >= n) return;
    double x = positions[3 * atom], y = positions[3 * atom + 1], z = positions[3 * atom + 2], fx = 0, fy = 0, fz = 0;
    for (int k = 0; k < NEIGHBOURS; k++) {
        const double *other = positions + 3 * neighbours[k * n + atom];
        double dx = x - other[0], dy = y - other[1], dz = z - other[2], square = dx * dx + dy * dy + dz * dz;
        if (square < 6.25) {
            double inverse = 1.0 / square, sixth = inverse * inverse * inverse;
            double size = inverse * sixth * (48.0 * sixth - 24.0);
            fx += dx * size, fy += dy * size, fz += dz * size;
        }
    }
    forces[3 * atom] = fx, forces[3 * atom + 1] = fy, forces[3 * atom + 2] = fz;
}

static Row md() {
    const size_t side = 96, n = side * side * side, repeats = 3;
    auto cell = [&](size_t atom, size_t axis) { return (axis == 0 ? atom / side / side : axis == 1 ? atom / side : atom) % side; };
    Array<double> positions(generate<double>(3 * n, [&](size_t i) { return 1.1 * cell(i / 3, i % 3) + 0.1 * unit(60, i); }));
    Array<u32> neighbours(generate<u32>(NEIGHBOURS * n, [&](size_t i) {
        size_t offset = i / n + (i / n >= NEIGHBOURS / 2), steps[3] = {offset / 25, offset / 5 % 5, offset % 5}, atom = 0;
        for (size_t axis = 0; axis < 3; axis++) atom = atom * side + (cell(i % n, axis) + side + steps[axis] - 2) % side;
        return atom;
    }));
    Array<double> forces(3 * n);
    double ms = median_ms([&] {
        for (size_t r = 0; r < repeats; r++) md_forces<<<blocks(n), BLOCK>>>(int(n), positions.p, neighbours.p, forces.p);
    });
    return {ms, checksum(forces.download())};
}

// bfs

constexpr u32 UNSEEN = ~0u;

__global__ void bfs_start(int n, u32 *levels, u32 *frontier) {
    int node = id_x();
    if (node < n) levels[node] = node == 0 ? 0 : UNSEEN;
    if (node == 0) frontier[0] = 0;
}

__global__ void bfs_expand(int size, u32 level, const u32 *__restrict__ frontier, const u32 *__restrict__ offsets,
                           const u32 *__restrict__ targets, u32 *levels, u32 *next, u32 *count) {
    int i = id_x();
    if (i >= size) return;
    u32 node = frontier[i];
    for (u32 edge = offsets[node], end = offsets[node + 1]; edge < end; edge++) {
        u32 target = targets[edge];
        bool is_new = *(volatile u32 *)&levels[target] == UNSEEN && atomicCAS(&levels[target], UNSEEN, level) == UNSEEN;
        if (is_new) next[atomicAdd(count, 1u)] = target;
    }
}

static Row bfs() {
    const size_t n = 4000000;
    vector<u32> starts = skewed_offsets(n, 8);
    Array<u32> offsets(starts), targets(generate<u32>(starts[n], [&](size_t edge) { return draw(70, edge) % n; }));
    Array<u32> levels(n), frontier(n), next(n);
    Cell<u32> count;
    double ms = median_ms([&] {
        bfs_start<<<blocks(n), BLOCK>>>(int(n), levels.p, frontier.p);
        for (u32 size = 1, level = 1; size > 0; level++) {
            count.zero();
            bfs_expand<<<blocks(size), BLOCK>>>(size, level, frontier.p, offsets.p, targets.p, levels.p, next.p, count.p);
            size = count.read();
            std::swap(frontier.p, next.p);
        }
    });
    vector<u32> found = levels.download();
    for (u32 &level : found) level++;
    return {ms, checksum(found)};
}

// join

__global__ void join_build(u32 mask, const u32 *__restrict__ keys, u32 *table_keys, u32 *table_rows) {
    u32 key = keys[id_x()], slot = hash32(key) & mask;
    while (atomicCAS(&table_keys[slot], 0u, key) != 0) slot = (slot + 1) & mask;
    table_rows[slot] = id_x();
}

__global__ void join_look_up(u32 mask, const u32 *__restrict__ probes, const u32 *__restrict__ table_keys,
                             const u32 *__restrict__ table_rows, int *__restrict__ matches) {
    u32 key = probes[id_x()], slot = hash32(key) & mask;
    while (table_keys[slot] != 0 && table_keys[slot] != key) slot = (slot + 1) & mask;
    matches[id_x()] = table_keys[slot] == key ? int(table_rows[slot]) : -1;
}

static Row join() {
    const size_t rows = 1 << 22, slots = 2 * rows;
    Array<u32> keys(generate<u32>(rows, [](size_t row) { return hash32(row + 1); }));
    Array<u32> probes(generate<u32>(4 * rows, [&](size_t i) { return hash32(draw(80, i) % (2 * rows) + 1); }));
    Array<u32> table_keys(slots), table_rows(slots);
    Array<int> matches(probes.n);
    double ms = median_ms([&] {
        table_keys.zero();
        join_build<<<blocks(rows), BLOCK>>>(slots - 1, keys.p, table_keys.p, table_rows.p);
        join_look_up<<<blocks(probes.n), BLOCK>>>(slots - 1, probes.p, table_keys.p, table_rows.p, matches.p);
    });
    return {ms, checksum(matches.download())};
}

// cuda_graphs.cu has its own.
#ifndef WITHOUT_MAIN
int main(int argc, char **argv) {
    const std::pair<std::string, Row (*)()> rows[] = {
        {"spmv", spmv}, {"cg", cg}, {"lbm", lbm}, {"softmax", softmax}, {"nw", nw}, {"pipeline", pipeline},
        {"paths", paths}, {"kmeans", kmeans}, {"fft", fft}, {"md", md}, {"bfs", bfs}, {"join", join},
    };
    vector<std::string> names(argv + 1, argv + argc);
    if (names.empty())
        for (const auto &row : rows) names.push_back(row.first);
    for (const std::string &name : names) {
        try {
            auto row = std::find_if(std::begin(rows), std::end(rows), [&](const auto &r) { return r.first == name; });
            if (row == std::end(rows)) throw std::runtime_error("no such row");
            Row result = row->second();
            std::printf("%s %.3f ms\n%s %.6e checksum\n", name.c_str(), result.ms, name.c_str(), result.checksum);
        } catch (const std::exception &error) {
            std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
            return 1;
        }
    }
}
#endif
