// The rows of benches/graphs in CUDA. One that ends in `_graph` replays a CUDA graph, and the others launch kernel by kernel.
#define WITHOUT_MAIN
#include "cuda_apps.cu"

// Times `commands`, which takes a stream.
template <class F> static double time_on_stream(bool as_graph, F commands) {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    if (!as_graph) return median_ms([&] { commands(stream); });
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    commands(stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return median_ms([&] { CHECK(cudaGraphLaunch(executable, stream)); });
}

__global__ void increment(int *counter) { *counter += 1; }

static Row chain(bool as_graph) {
    Array<int> counter(vector<int>{0});
    double ms = time_on_stream(as_graph, [&](cudaStream_t stream) {
        for (int step = 0; step < 1000; step++) increment<<<1, 1, 0, stream>>>(counter.p);
    });
    return {ms, checksum(counter.download())};
}

__global__ void cg_step(int n, double sign, const double *rr, const double *curvature, const double *__restrict__ x,
                        double *__restrict__ y) {
    int i = id_x();
    if (i < n) y[i] += sign * *rr / *curvature * x[i];
}

__global__ void cg_turn(int n, const double *next, const double *rr, const double *__restrict__ r, double *__restrict__ p) {
    int i = id_x();
    if (i < n) p[i] = r[i] + *next / *rr * p[i];
}

static Row cg_on_device(bool as_graph) {
    const int side = 512, n = side * side;
    Array<double> b(generate<double>(n, [](size_t i) { return unit(6, i) - 0.5; }));
    Array<double> x(b.n), r(b.n), p(b.n), q(b.n), scalars(size_t(3));
    double *curvature = scalars.p + 2;
    double ms = time_on_stream(as_graph, [&](cudaStream_t stream) {
        auto dot = [&](const double *u, const double *v, double *result) {
            CHECK(cudaMemsetAsync(result, 0, sizeof(double), stream));
            cg_dot<<<std::min(blocks(n), 256u), BLOCK, 0, stream>>>(n, u, v, result);
        };
        CHECK(cudaMemsetAsync(x.p, 0, n * sizeof(double), stream));
        CHECK(cudaMemcpyAsync(r.p, b.p, n * sizeof(double), cudaMemcpyDeviceToDevice, stream));
        CHECK(cudaMemcpyAsync(p.p, b.p, n * sizeof(double), cudaMemcpyDeviceToDevice, stream));
        dot(r.p, r.p, scalars.p);
        for (int iteration = 0; iteration < 200; iteration++) {
            double *rr = scalars.p + iteration % 2, *next = scalars.p + 1 - iteration % 2;
            cg_matvec<<<tiles(side, side), TILE, 0, stream>>>(side, p.p, q.p);
            dot(p.p, q.p, curvature);
            cg_step<<<blocks(n), BLOCK, 0, stream>>>(n, 1.0, rr, curvature, p.p, x.p);
            cg_step<<<blocks(n), BLOCK, 0, stream>>>(n, -1.0, rr, curvature, q.p, r.p);
            dot(r.p, r.p, next);
            cg_turn<<<blocks(n), BLOCK, 0, stream>>>(n, next, rr, r.p, p.p);
        }
    });
    return {ms, checksum(x.download())};
}

static void print(const char *name, Row row) {
    std::printf("%s %.4f ms\n%s %.6e checksum\n", name, row.ms, name, row.checksum);
}

int main() {
    try {
        print("chain", chain(false));
        print("chain_graph", chain(true));
        print("pipeline", pipeline());
        print("nw", nw());
        print("cg", cg_on_device(false));
        print("cg_graph", cg_on_device(true));
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
